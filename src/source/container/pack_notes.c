#include "source/container/pack_notes.h"

#include "base/json.h"
#include "base/text.h"
#include "source/container/packed_objects.h"

static JsonItems items_of(Bytes notes, const char *name) {
    Bytes list;
    return json_items(json_find(notes, name, &list) ? list : bytes_of_text("[]"));
}

bool pack_notes_read(Bytes notes, Survey *survey, Error *error) {
    Bytes rest = notes, value;
    int64_t version;
    if (!json_take_value(&rest, &value) || !json_find(notes, "stoker", &value) ||
        !text_to_integer(value, &version))
        return FAIL(error, ERROR_DATA, "the notes of `stoker pack` are damaged; pack it again");
    if (version > PACK_NOTES_VERSION)
        return FAIL(error, ERROR_DATA, "it was packed by a newer Stoker; upgrade this one");

    Catalog *known = &survey->catalog;
    if (!known->label && json_find(notes, "label", &value))
        known->label = arena_text(&known->arena, json_text(value, &survey->arena));
    if (json_find(notes, "fields", &value))
        known->stored_fields = arena_text(&known->arena, value);
    for (JsonItems classes = items_of(notes, "classes"); json_next(&classes, NULL, &value);) {
        const char *name = arena_text(&survey->arena, json_text(value, &survey->arena));
        buffer_append(&survey->class_names, name, strlen(name) + 1);
        survey->class_name_count++;
    }
    for (JsonItems columns = items_of(notes, "columns"); json_next(&columns, NULL, &value);)
        survey_add_column(survey, json_text(value, &survey->arena));
    return !json_find(notes, "objects", &value) || packed_objects_tell(value, survey, error);
}

bool pack_notes_list_is(Bytes notes, const char *list, const char *const *names, size_t count,
                        Arena *arena) {
    JsonItems items = items_of(notes, list);
    Bytes value;
    for (size_t i = 0; i < count; i++)
        if (!json_next(&items, NULL, &value) || !bytes_are(json_text(value, arena), names[i]))
            return false;
    return !json_next(&items, NULL, &value);
}
