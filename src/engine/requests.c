#include "engine/requests.h"

#include <sys/stat.h>

#include "config/fields.h"
#include "engine/other_split.h"
#include "sample/stored_fields.h"
#include "source/stream.h"

/* A stream has no index, and looks its columns up in each record. */
static bool add_to_group(Dataset *dataset, DatasetUse use, size_t number, SourceSettings *settings,
                         bool *needs_reopening, Error *error) {
    const SourceInfo *source = source_info(dataset->source);
    GroupFacts group = source_group(dataset->source, number);
    int columns = settings->column_count;
    if (!fields_yield_to_columns(&dataset->emit, settings, source->columns, source->column_count,
                                 source->has_boxes, &dataset->arena, error))
        return false;
    bool has_yielded = settings->column_count > columns;
    if (!stored_fields_request(settings, group.info, &dataset->arena, error))
        return false;
    columns = settings->column_count;
    if (use.add_fields)
        use.add_fields(settings, source, &dataset->arena);
    *needs_reopening |= (has_yielded || settings->column_count > columns) && !group.is_stream;
    return true;
}

/* NULL if all have it. */
static const SourceSettings *group_without(const SourceSettings *whole, const FieldRequest *field) {
    for (size_t i = 0; i < whole->group_count; i++) {
        const FieldRequest *own = fields_find(&whole->groups[i], field->name);
        if (!own || own->role != field->role)
            return &whole->groups[i];
    }
    return NULL;
}

/* A field that only some packed sets bring along is left out, but none that was asked for. */
static bool share_fields(SourceSettings *whole, const SourceSettings *asked, Error *error) {
    for (const SourceSettings *group = asked->groups; group < asked->groups + asked->group_count;
         group++) {
        for (int i = 0; i < group->field_count; i++) {
            const SourceSettings *other = group_without(whole, &group->fields[i]);
            if (other)
                return FAIL(error, ERROR_USAGE,
                            "%s has the field '%s', but %s has none of that name and role; give "
                            "every source the same fields",
                            group->names.items[0], group->fields[i].name, other->names.items[0]);
        }
    }
    const SourceSettings *first = whole->groups;
    if (!first)
        return true;
    whole->field_count = 0;
    for (int i = 0; i < first->field_count; i++) {
        if (!group_without(whole, &first->fields[i]))
            whole->fields[whole->field_count++] = first->fields[i];
    }
    return true;
}

static bool reopen(Dataset *dataset, Error *error) {
    SourceSettings *settings = &dataset->source_settings;
    if (!stream_can_repeat(dataset->source))
        return FAIL(error, ERROR_USAGE,
                    "the sources must be opened again for their columns, and one can be read only "
                    "once; use a file or pipe:COMMAND");
    source_close(dataset->source);
    settings->quiet = true; /* its notices have been given */
    for (size_t i = 0; i < settings->group_count; i++)
        settings->groups[i].quiet = true;
    return (dataset->source = source_open(settings, error)) != NULL;
}

/* It is read only once, so its columns can't be learnt first. */
static bool is_list_in_pipe(const SourceSettings *settings) {
    struct stat facts;
    return !settings->groups && settings->format && strcmp(settings->format, "list") == 0 &&
           stat(settings->names.items[0], &facts) == 0 && S_ISFIFO(facts.st_mode);
}

/* An index may hold just the columns that were asked for. */
bool requests_open_source(Dataset *dataset, DatasetUse use, Error *error) {
    SourceSettings *settings = &dataset->source_settings;
    Bytes groups = {(const uint8_t *)settings->groups, settings->group_count * sizeof *settings};
    if (settings->group_count)
        settings->groups = (SourceSettings *)arena_text(&dataset->arena, groups);
    settings->wants_keys |= use.wants_keys;
    settings->indexes_all = use.indexes_all;
    for (size_t i = 0; i < settings->group_count; i++) {
        settings->groups[i].wants_keys |= use.wants_keys;
        settings->groups[i].indexes_all = use.indexes_all;
    }
    if (is_list_in_pipe(settings) &&
        !fields_yield_to_columns(&dataset->emit, settings, NULL, 0, false, &dataset->arena, error))
        return false;
    const Emit asked = dataset->emit;
    if (!(dataset->source = source_open(settings, error)))
        return false;
    compare_with_other_split(settings, source_info(dataset->source));
    bool needs_reopening = false;
    for (size_t i = 0; i < source_group_count(dataset->source); i++) {
        dataset->emit = asked; /* every group yields the same */
        if (!add_to_group(dataset, use, i, settings->group_count ? &settings->groups[i] : settings,
                          &needs_reopening, error))
            return false;
    }
    unsigned details = use.wants_details ? source_info(dataset->source)->objects.details : 0;
    for (Detail detail = 0; detail < DETAIL_COUNT; detail++) {
        if (details & DETAIL_BIT(detail))
            dataset->emit.details[detail] =
                arena_format(&dataset->arena, "objects' %s", DETAIL_NAMES[detail]);
    }
    return share_fields(settings, &dataset->settings->source, error) &&
           (!needs_reopening || reopen(dataset, error));
}
