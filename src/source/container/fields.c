#include "source/container/fields.h"
#include "source/label_option.h"

void fields_add(Fields *fields, Field field) {
    if (fields->count == fields->capacity) {
        fields->capacity = MAX(2 * fields->capacity, 16);
        Field *items = arena_alloc(fields->arena, fields->capacity * sizeof *items);
        if (fields->count)
            memcpy(items, fields->items, fields->count * sizeof *items);
        fields->items = items;
    }
    fields->items[fields->count++] = field;
}

const Field *fields_find(const Fields *fields, Bytes name) {
    for (size_t i = fields->count; i-- > 0;)
        if (bytes_equal(fields->items[i].name, name))
            return &fields->items[i];
    return NULL;
}

bool fields_view(const Fields *fields, Span span, Bytes *bytes, Error *error) {
    if (!window_view(fields->window, span, bytes, error))
        return false;
    if (fields->window->file || fields->window->input)
        *bytes = arena_copy(fields->arena, *bytes);
    return true;
}

static bool read_given_label(const Fields *fields, Bytes columns, StoredLabel *label,
                             Error *error) {
    Bytes all = {0};
    for (Bytes column, text; label_take_column(&columns, &column);) {
        if (!fields->read_text(fields, column, &text, error))
            return false;
        if (!text.size || text.size > LIMIT_LINE_BYTES)
            return FAIL(error, ERROR_DATA, "has no label in '%.*s'", BYTES_ARG(column));
        all = !all.size ? text
                        : bytes_of_text(arena_format(fields->arena, "%.*s %.*s", BYTES_ARG(all),
                                                     BYTES_ARG(text)));
    }
    *label = label_of_text(all, fields->arena);
    return true;
}

bool fields_read_label(const Fields *fields, const Catalog *catalog, StoredLabel *label,
                       Error *error) {
    if (catalog->label)
        return read_given_label(fields, label_columns(catalog->label), label, error);
    Bytes text = {0};
    for (const char *const *usual = fields->usual_labels; *usual && !text.data; usual++)
        if (!fields->read_text(fields, bytes_of_text(*usual), &text, error))
            return false;
    *label = label_of_text(text, fields->arena);
    return true;
}

bool fields_emit(const Fields *fields, const Settings *settings, Sample *sample, Error *error) {
    for (int i = 0; i < settings->emit.field_count; i++)
        if (!fields->read_text(fields, bytes_of_text(settings->emit.fields[i].column),
                               &sample->fields[i], error))
            return false;
    return true;
}

void fields_survey(const Fields *fields, const Field *image, Survey *survey) {
    survey->image_count += image != NULL;
    for (size_t i = 0; i < fields->count; i++)
        if (&fields->items[i] != image)
            survey_add_column(survey, fields->items[i].name);
}

bool fields_fail_imageless(const Settings *settings, Error *error) {
    if (settings->path)
        return FAIL(error, ERROR_DATA, "has no field '%s'", settings->path);
    return FAIL(error, ERROR_DATA, "has no image");
}

static bool is_within(Bytes wanted, Bytes key) {
    return bytes_start_with(wanted, key.data, key.size) &&
           (wanted.size == key.size || wanted.data[key.size] == '.');
}

bool column_holds(Bytes column, Bytes wanted) {
    size_t prefix = strlen(JSON_COLUMN_PREFIX);
    if (!bytes_start_with(column, JSON_COLUMN_PREFIX, prefix))
        return bytes_equal(column, wanted);
    return is_within(wanted, column) || is_within(wanted, bytes_after(column, prefix));
}
