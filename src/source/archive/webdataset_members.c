#include "source/archive/webdataset_members.h"

#include "base/json.h"
#include "base/text.h"
#include "io/path.h"

static const char *const USUAL_LABELS[] = {"cls", "cls2", "label", "class", NULL};

const Member *webdataset_find_member(const Members *members, Bytes field) {
    const Member *found = members_find(members, field);
    for (size_t i = 0; !found && i < members->count; i++)
        found = bytes_equal(field_without_gz(members->items[i].name), field) ? &members->items[i]
                                                                             : NULL;
    return found;
}

bool webdataset_read_inflated(const Members *members, const Member *member, Bytes *bytes,
                              Error *error) {
    return members_view(members, member->span, bytes, error) &&
           (!text_ends_with(member->name, ".gz") ||
            members_inflate(members, member->name, bytes, error));
}

bool webdataset_read_json(const Members *members, Bytes *json, Error *error) {
    const Member *field = webdataset_find_member(members, bytes_of_text("json"));
    *json = (Bytes){0};
    if (field && !webdataset_read_inflated(members, field, json, error))
        return false;
    *json = field ? json_skip_space(text_trim(*json)) : *json;
    return true;
}

/* `path` is a key, or keys of nested objects joined by dots. */
static bool find_in_json(Bytes json, Bytes path, Arena *arena, Bytes *text, Error *error) {
    char *keys = arena_text(arena, path);
    *text = (Bytes){0};
    for (char *dot; json_is_object(json); keys = dot + 1) {
        JsonItems members = json_items(json);
        Bytes value;
        if (json_seek(&members, keys, &value)) {
            *text = json_text(value, arena);
            break;
        }
        if (members.failed)
            return json_fail(&members, error) || FAIL_IN(error, "its json member");
        if (!(dot = strchr(keys, '.')))
            break;
        *dot = '\0';
        if (!json_find(json, keys, &json))
            break;
    }
    return true;
}

/* "txt.gz" gives the member as it is stored, and "txt" what it holds. */
static bool read_text(const Members *members, Bytes column, Bytes *text, Error *error) {
    Bytes name = webdataset_field(column, members->arena);
    const Member *field = webdataset_find_member(members, name);
    if (field && field->name.size == column.size)
        return members_view(members, field->span, text, error);
    if (field)
        return webdataset_read_inflated(members, field, text, error);
    Bytes json;
    if (!webdataset_read_json(members, &json, error))
        return false;
    size_t prefix = strlen(JSON_COLUMN_PREFIX);
    if (bytes_start_with(column, JSON_COLUMN_PREFIX, prefix))
        column = bytes_after(column, prefix);
    if (!find_in_json(json, column, members->arena, text, error))
        return false;
    for (size_t i = 0; !text->data && i < members->count; i++)
        if (bytes_equal(path_stem(members->items[i].name), name))
            return members_view(members, members->items[i].span, text, error);
    return true;
}

bool webdataset_is_label(Bytes field) {
    const char *const *usual = USUAL_LABELS;
    while (*usual && !bytes_are(field_without_gz(field), *usual))
        usual++;
    return *usual != NULL;
}

bool webdataset_json_has_label(Window *window, Member member, Arena *arena, bool *has_label,
                               Error *error) {
    Members members = {.window = window, .arena = arena, .items = &member, .count = 1};
    Bytes json, value;
    *has_label = false;
    if (!webdataset_read_json(&members, &json, error))
        return error->kind == ERROR_DATA; /* which makes only that sample bad */
    for (const char *const *usual = USUAL_LABELS; *usual && json_is_object(json); usual++)
        *has_label |= json_find(json, *usual, &value);
    return true;
}

Members webdataset_members(Window *window, Arena *arena) {
    return (Members){window, arena, read_text, .usual_labels = USUAL_LABELS};
}
