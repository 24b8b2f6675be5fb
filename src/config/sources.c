/* SOURCE arguments that are opened apart: files of settings, and the members of a mixture. */
#include <math.h>

#include "base/text.h"
#include "config/assignment.h"
#include "config/derive.h"
#include "config/fields.h"
#include "config/value.h"
#include "io/path.h"

/* A pattern may start with the sign too. */
static bool names_settings(const char *name) {
    return name[0] == '@' && !path_exists(name) &&
           (path_exists(name + 1) || !strpbrk(name, "*?[{"));
}

static bool is_source_option(const Option *option) {
    return option->offset - offsetof(Settings, source) < sizeof(SourceSettings);
}

static bool store_own(const Assignment *given, Settings *own, Error *error) {
    if (!is_source_option(given->option))
        return FAIL(error, ERROR_USAGE, "%s is for the whole run, not for one source; pass --%s%s",
                    given->origin, given->option->name,
                    given->option->offset == offsetof(Settings, transform.emit_text)
                        ? ", or give each source its fields, as in caption=text:COLUMN"
                        : "");
    if (given->option->type == OPTION_LIST)
        own->source.names = (TextList){0};
    own->origins[given->option - OPTIONS] = given->origin;
    return option_store(given->option, given->value, own, error) ||
           FAIL_IN(error, "%s", given->origin);
}

static bool read_own_options(const char *path, Settings *own, Error *error) {
    Buffer variables = {0}, assignments = {0};
    bool ok = read_config_file(path, &own->arena, &variables, error);
    VariableScope scope = {.name = own->name, .bare_all = true, .warn_unknown = true};
    if (ok)
        select_variables(&variables, scope, &own->arena, &assignments);
    const Assignment *list = (const Assignment *)assignments.data;
    for (size_t i = 0; ok && i < assignments.size / sizeof *list; i++)
        ok = store_own(&list[i], own, error);
    buffer_free(&variables);
    buffer_free(&assignments);
    return ok;
}

static bool check_own_names(TextList names, Error *error) {
    for (size_t i = 0; i < names.count; i++) {
        if (names_settings(names.items[i]))
            return FAIL(error, ERROR_USAGE, "its source %s is such a file too; give the two apart",
                        names.items[i]);
    }
    return names.count > 0 ||
           FAIL(error, ERROR_USAGE, "names no data; add a line " VARIABLE_PREFIX "SOURCE=PATH");
}

/* The run's fields hold too, unless the file gives one of the same name. */
static bool inherit_fields(const SourceSettings *run, Settings *own, Error *error) {
    own->source.wants_keys |= run->wants_keys;
    for (const FieldRequest *field = run->fields; field < run->fields + run->field_count; field++) {
        if (!fields_find(&own->source, field->name) &&
            !fields_request(&own->source, field->option, field->name, field->role, field->where,
                            &own->arena, error))
            return false;
    }
    return true;
}

static bool read_group(Settings *settings, const char *name, SourceSettings *group, Error *error) {
    Settings own = *settings;
    own.origins = arena_alloc(&own.arena, OPTION_COUNT * sizeof *own.origins);
    memcpy(own.origins, settings->origins, OPTION_COUNT * sizeof *own.origins);
    own.source.names = (TextList){0};
    own.source.mask = own.source.fields_text = own.transform.emit_text = NULL;
    own.source.field_count = own.source.column_count = 0;
    own.source.delimiter = '\0';
    own.source.header = HEADER_INFERRED;
    bool ok = read_own_options(name + 1, &own, error) && check_own_names(own.source.names, error) &&
              derive_fields(&own, error) && inherit_fields(&settings->source, &own, error) &&
              derive_list_options(&own, error);
    settings->arena = own.arena;
    *group = own.source;
    group->is_one_argument = true;
    return ok || FAIL_IN(error, "%s", name);
}

/* Plain neighbours stay one group, unless each has a weight. */
static bool make_groups(Settings *settings, Buffer *groups, Error *error) {
    TextList names = settings->source.names;
    SourceSettings *open = NULL;
    for (size_t i = 0; i < names.count; i++) {
        bool is_file = names_settings(names.items[i]);
        if (open && !is_file) {
            open->names.count++;
            continue;
        }
        SourceSettings *group = buffer_extend(groups, sizeof *group);
        *group = settings->source;
        group->names = (TextList){&names.items[i], 1};
        if (is_file && !read_group(settings, names.items[i], group, error))
            return false;
        group->first_argument = i;
        open = is_file || settings->order.weights ? NULL : group;
    }
    return true;
}

static bool same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Labels are joined over all the groups, so what one says of that holds for the whole. */
static bool take_label_options(SourceSettings *whole, const SourceSettings *group, Error *error) {
    if (!same_text(whole->label, group->label))
        whole->label = NULL;
    whole->label_type = MAX(whole->label_type, group->label_type);
    whole->classes = whole->classes ?: group->classes;
    return !group->classes || same_text(whole->classes, group->classes) ||
           FAIL(error, ERROR_USAGE,
                "the sources name two class maps, %s and %s, and a batch has one numbering; give "
                "one --classes that lists them all",
                whole->classes, group->classes);
}

static bool join_groups(Settings *settings, SourceSettings *groups, size_t count, Error *error) {
    SourceSettings whole = groups[0];
    Buffer names = {0};
    bool ok = true;
    for (SourceSettings *group = groups; ok && group < groups + count; group++) {
        buffer_append(&names, group->names.items, group->names.count * sizeof(char *));
        group->has_company = count > 1;
        ok = take_label_options(&whole, group, error);
    }
    for (size_t i = 0; i < count; i++)
        groups[i].classes = whole.classes;
    whole.names = (TextList){(const char **)arena_text(&settings->arena, buffer_bytes(&names)),
                             names.size / sizeof(char *)};
    whole.index = count > 1 ? settings->source.index : whole.index;
    whole.groups = groups;
    whole.group_count = count;
    settings->source = whole;
    buffer_free(&names);
    return ok;
}

static bool parse_weight(Bytes text, double *weight, Error *error) {
    return (text_to_real(text_trim(text), weight) && *weight >= 0) ||
           FAIL(error, ERROR_USAGE, "'%.*s' is not a number of 0 or more; write such as 0.7,0.3",
                BYTES_ARG(text));
}

static bool parse_weights(Settings *settings, Error *error) {
    const char *text = settings->order.weights_text;
    double *weights = arena_calloc(&settings->arena, strlen(text) + 1, sizeof *weights), total = 0;
    size_t count = 0, sources = settings->source.names.count;
    for (const char *end; *text; text = end + (*end == ',')) {
        end = strchrnul(text, ',');
        if (!parse_weight(bytes_between(text, end), &weights[count], error))
            return false;
        total += weights[count++];
    }
    if (sources && count != sources)
        return FAIL(error, ERROR_USAGE, "%zu weight%s for %zu source%s; give one for each%s", count,
                    count == 1 ? "" : "s", sources, sources == 1 ? "" : "s",
                    count < sources ? ", and quote a pattern so that it is one source" : "");
    if (total == 0 || !isfinite(total))
        return FAIL(error, ERROR_USAGE, "the weights add up to %g; make that a positive number",
                    total);
    for (size_t i = 0; i < count; i++)
        weights[i] /= total;
    settings->order.weights = weights;
    return true;
}

bool derive_source_groups(Settings *settings, Error *error) {
    if (settings->order.weights_text && !parse_weights(settings, error))
        return FAIL_IN(error, "%s", settings_origin(settings, "weights"));
    bool is_needed = false;
    for (size_t i = 0; i < settings->source.names.count; i++)
        is_needed |= settings->order.weights || names_settings(settings->source.names.items[i]);
    if (!is_needed)
        return true;
    Buffer groups = {0};
    bool ok =
        make_groups(settings, &groups, error) &&
        join_groups(settings, (SourceSettings *)arena_text(&settings->arena, buffer_bytes(&groups)),
                    groups.size / sizeof(SourceSettings), error);
    buffer_free(&groups);
    return ok;
}
