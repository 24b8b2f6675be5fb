/* The command line: sources, --name VALUE, --name=VALUE and --[no-]switch. */
#include <ctype.h>
#include <unistd.h>

#include "config/assignment.h"
#include "config/guess.h"
#include "config/value.h"

#define PATH_SIGNS "/*?{"

static bool fail_unknown(const char *word, Bytes name, Arena *arena, Error *error) {
    if (name.size > 1 && word[1] != '-' && isdigit(name.data[1])) /* -j8 */
        name.size = 1;
    Guess guess = option_guess(arena_text(arena, name));
    int length = (int)strcspn(word, "=");
    if (guess.option)
        return FAIL(error, ERROR_USAGE, "unknown option %.*s; did you mean --%s%s%s?", length, word,
                    guess.option->name, guess.value ? " " : "", guess.value ? guess.value : "");
    return FAIL(error, ERROR_USAGE, "unknown option %.*s; stoker --help lists them", length, word);
}

static const Option *find_negated_switch(Bytes name) {
    if (!bytes_start_with(name, "no-", 3) && !bytes_start_with(name, "no_", 3))
        return NULL;
    const Option *option = option_find(bytes_after(name, strlen("no-")));
    return option && option->type == OPTION_SWITCH ? option : NULL;
}

/* Reads the flag at `*at`, and moves on to its value if that is the next word. */
static bool read_flag(int count, char *const *words, int *at, Arena *arena, Assignment *flag,
                      Error *error) {
    const char *word = words[*at];
    size_t dashes = strspn(word, "-");
    Bytes name = {(const uint8_t *)word + dashes, strcspn(word + dashes, "=")};
    const char *equals = strchr(word, '=');
    const Option *negated = find_negated_switch(name);
    flag->option = negated ? negated : option_find(name);
    if (!flag->option || dashes != 2)
        return fail_unknown(word, name, arena, error);
    flag->origin = arena_format(arena, "--%s", flag->option->name);
    if (negated && equals)
        return FAIL(error, ERROR_USAGE, "--no-%s takes no value", negated->name);
    if (equals)
        flag->value = equals + 1;
    else if (flag->option->type == OPTION_SWITCH)
        flag->value = negated ? "off" : "on";
    else if (*at + 1 < count && strncmp(words[*at + 1], "--", 2) != 0)
        flag->value = words[++*at];
    else
        return FAIL(error, ERROR_USAGE, "%s needs a value: %s", flag->origin, flag->option->value);
    return true;
}

/* A word that names no file may be a flag gone wrong. `before` is the option that it follows. */
static bool check_source(const char *word, const Option *before, Error *error) {
    const Option *keyword = option_find((Bytes){(const uint8_t *)word, strcspn(word, "=")});
    if (access(word, F_OK) == 0)
        return true;
    if (before && before->type == OPTION_SWITCH && is_switch_value(word))
        return FAIL(error, ERROR_USAGE,
                    "'%s' is no file, and a switch takes no value; write --%s or --no-%s", word,
                    before->name, before->name);
    if (keyword && strchr(word, '=') && !strpbrk(word, PATH_SIGNS))
        return FAIL(error, ERROR_USAGE, "%s is no file; did you mean --%s%s?", word, keyword->name,
                    strchr(word, '='));
    if (strstr(word, "\u2013") == word || strstr(word, "\u2014") == word)
        return FAIL(error, ERROR_USAGE, "%s starts with a long dash; an option starts with --",
                    word);
    return true;
}

bool read_flags(int count, char *const *words, Arena *arena, Buffer *assignments, Error *error) {
    bool only_sources = false;
    const Option *before = NULL;
    for (int at = 0; at < count; at++) {
        const char *word = words[at];
        Assignment flag = {option_find(bytes_of_text("source")), word, "the command line"};
        if (!*word) /* an unset "$EXTRA" */
            continue;
        if (!only_sources && strcmp(word, "--") == 0) {
            only_sources = true;
            continue;
        }
        bool is_flag = word[0] == '-' && word[1];
        if (!only_sources && !(is_flag ? read_flag(count, words, &at, arena, &flag, error)
                                       : check_source(word, before, error)))
            return false;
        before = flag.option;
        flag.value = arena_text(arena, bytes_of_text(flag.value));
        buffer_append(assignments, &flag, sizeof flag);
    }
    return true;
}
