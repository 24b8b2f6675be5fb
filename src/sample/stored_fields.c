#include "sample/stored_fields.h"

#include "base/json.h"
#include "base/json_text.h"
#include "base/sample.h"
#include "config/fields.h"

enum { NAME, ROLE, WHERE, PART_COUNT };

static void drop_request(SourceSettings *settings, const FieldRequest *request) {
    size_t place = request - settings->fields;
    memmove(&settings->fields[place], &settings->fields[place + 1],
            (--settings->field_count - place) * sizeof *request);
}

static bool request_one(SourceSettings *settings, Bytes entry, Arena *arena, Error *error) {
    const char *parts[PART_COUNT] = {"", "", ""};
    JsonItems items = json_items(entry);
    Bytes value;
    for (int i = 0; i < PART_COUNT && json_next(&items, NULL, &value); i++)
        parts[i] = arena_text(arena, json_text(value, arena));
    Role role = role_named(bytes_of_text(parts[ROLE]));
    if (role == ROLE_COUNT || !*parts[NAME] || strlen(parts[NAME]) > LONGEST_FIELD_NAME ||
        strchr(parts[NAME], '{'))
        return FAIL(error, ERROR_DATA,
                    "%s: its field '%s', of the role '%s', is damaged or from a newer Stoker",
                    settings->names.items[0], parts[NAME], parts[ROLE]);
    const FieldRequest *given = fields_find(settings, parts[NAME]);
    if (given && (given->role != role || strcmp(given->where, parts[WHERE]) != 0))
        return true;
    if (given)
        drop_request(settings, given);
    if (!fields_request(settings, "--fields", parts[NAME], role, parts[NAME], arena, error))
        return false;
    /* So that packing it again notes the same. */
    settings->fields[settings->field_count - 1].where = parts[WHERE];
    return true;
}

bool stored_fields_request(SourceSettings *settings, const SourceInfo *source, Arena *arena,
                           Error *error) {
    JsonItems entries = json_items(bytes_of_text(source->stored_fields ?: "[]"));
    for (Bytes entry; json_next(&entries, NULL, &entry);) {
        if (!request_one(settings, entry, arena, error))
            return false;
    }
    return true;
}

void stored_fields_describe(const SourceSettings *settings, Buffer *json) {
    size_t start = json->size;
    for (const FieldRequest *field = settings->fields;
         field < settings->fields + settings->field_count; field++) {
        if (field->role == ROLE_CELL)
            continue;
        const char *parts[PART_COUNT] = {field->name, ROLES[field->role].name, field->where};
        buffer_format(json, "%s[", json->size > start ? "," : "[");
        json_append_strings(json, parts, PART_COUNT, ",");
        buffer_format(json, "]");
    }
    if (json->size > start)
        buffer_format(json, "]");
}
