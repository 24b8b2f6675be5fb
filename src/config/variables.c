/* Which option a variable sets, and for which loader. */
#include <ctype.h>
#include <strings.h>

#include "config/assignment.h"
#include "config/guess.h"

enum { PREFIX_LENGTH = sizeof VARIABLE_PREFIX - 1 };

typedef enum { FOR_OTHERS, FROM_OLD_NAME, FROM_BARE_NAME, FROM_LOADER_NAME } Precedence;

static const Option *find_by_old_variable(Bytes name) {
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        if (option->old_variable && bytes_are(name, option->old_variable))
            return option;
    }
    return NULL;
}

void read_environment(char *const *environment, Arena *arena, Buffer *variables) {
    for (; environment && *environment; environment++) {
        const char *entry = *environment;
        Bytes key = {(const uint8_t *)entry, strcspn(entry, "=")};
        bool is_ours =
            bytes_start_with(key, VARIABLE_PREFIX, PREFIX_LENGTH) || find_by_old_variable(key);
        if (!is_ours || !entry[key.size])
            continue;
        const char *name = arena_text(arena, key);
        Variable variable = {name, arena_text(arena, bytes_of_text(entry + key.size + 1)), name};
        buffer_append(variables, &variable, sizeof variable);
    }
}

/* Whether `variable` is STOKER_NAME__..., with '_' for all in the name but letters and digits. */
static bool is_for_loader(const char *variable, const char *name) {
    if (!name || strncasecmp(variable, VARIABLE_PREFIX, PREFIX_LENGTH) != 0)
        return false;
    const unsigned char *at = (const unsigned char *)variable + PREFIX_LENGTH;
    for (const unsigned char *letter = (const unsigned char *)name; *letter; letter++, at++) {
        if (toupper(*at) != (isalnum(*letter) ? toupper(*letter) : '_'))
            return false;
    }
    return at[0] == '_' && at[1] == '_';
}

bool variables_mention(const Buffer *variables, const char *name) {
    const Variable *list = (const Variable *)variables->data;
    for (size_t i = 0; i < variables->size / sizeof *list; i++) {
        if (is_for_loader(list[i].name, name))
            return true;
    }
    return false;
}

/* The part of a STOKER_ variable that names the option; NULL for another program's variable. */
static const char *option_part(const char *variable) {
    if (strncasecmp(variable, VARIABLE_PREFIX, PREFIX_LENGTH) != 0)
        return NULL;
    const char *part = variable + PREFIX_LENGTH;
    for (const char *split; (split = strstr(part, "__"));)
        part = split + 2;
    return part;
}

static Precedence classify(const char *variable, VariableScope scope, const Option **found) {
    *found = find_by_old_variable(bytes_of_text(variable));
    if (*found)
        return FROM_OLD_NAME;
    const char *part = option_part(variable);
    *found = part ? option_find(bytes_of_text(part)) : NULL;
    if (!*found)
        return FOR_OTHERS;
    if (part != variable + PREFIX_LENGTH)
        return is_for_loader(variable, scope.name) ? FROM_LOADER_NAME : FOR_OTHERS;
    return !scope.name || scope.bare_all || (*found)->is_machine ? FROM_BARE_NAME : FOR_OTHERS;
}

/* A file may serve other programs too, so a name without the prefix is doubted only if it is an
 * option's. */
static void warn_if_unknown(const Variable *variable, Arena *arena) {
    const char *part = option_part(variable->name);
    const Option *named = option_find(bytes_of_text(part ? part : variable->name));
    if (part ? named != NULL : named == NULL)
        return;
    const Option *meant = part ? option_guess(part).option : named;
    if (!meant) {
        notice("warning: %s is not a setting; stoker env lists them", variable->origin);
        return;
    }
    Bytes start = part ? (Bytes){(const uint8_t *)variable->name, part - variable->name}
                       : bytes_of_text(VARIABLE_PREFIX);
    notice("warning: %s is not a setting; did you mean %.*s%s?", variable->origin, BYTES_ARG(start),
           option_variable(meant, NULL, arena) + PREFIX_LENGTH);
}

void select_variables(const Buffer *variables, VariableScope scope, Arena *arena,
                      Buffer *assignments) {
    const Variable *list = (const Variable *)variables->data;
    size_t count = variables->size / sizeof *list;
    for (size_t i = 0; scope.warn_unknown && i < count; i++) {
        if (*list[i].value)
            warn_if_unknown(&list[i], arena);
    }
    for (Precedence strength = FROM_OLD_NAME; strength <= FROM_LOADER_NAME; strength++) {
        for (size_t i = 0; i < count; i++) {
            Assignment assignment = {.value = list[i].value, .origin = list[i].origin};
            if (*list[i].value && classify(list[i].name, scope, &assignment.option) == strength)
                buffer_append(assignments, &assignment, sizeof assignment);
        }
    }
}
