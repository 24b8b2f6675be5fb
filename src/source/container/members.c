#include "source/container/members.h"

#include "io/decompress.h"
#include "io/path.h"
#include "source/container/packed_objects.h"
#include "source/label_option.h"

void members_add(Members *members, Member field) {
    if (members->count == members->capacity) {
        members->capacity = MAX(2 * members->capacity, 16);
        Member *items = arena_alloc(members->arena, members->capacity * sizeof *items);
        if (members->count)
            memcpy(items, members->items, members->count * sizeof *items);
        members->items = items;
    }
    members->items[members->count++] = field;
}

const Member *members_find(const Members *members, Bytes name) {
    for (size_t i = members->count; i-- > 0;)
        if (bytes_equal(members->items[i].name, name))
            return &members->items[i];
    return NULL;
}

bool members_view(const Members *members, Span span, Bytes *bytes, Error *error) {
    if (!window_view(members->window, span, bytes, error))
        return false;
    if (members->window->file || members->window->input)
        *bytes = arena_copy(members->arena, *bytes);
    return true;
}

bool members_inflate(const Members *members, Bytes name, Bytes *bytes, Error *error) {
    Buffer inflated = {0};
    bool ok = gzip_starts(*bytes) && gzip_inflate(*bytes, LIMIT_SAMPLE_BYTES, &inflated);
    if (ok)
        *bytes = arena_copy(members->arena, buffer_bytes(&inflated));
    buffer_free(&inflated);
    return ok || FAIL(error, ERROR_DATA, "its member '%.*s' is not whole gzip data of up to 1 GiB",
                      BYTES_ARG(name));
}

static bool read_given_label(const Members *members, Bytes columns, StoredLabel *label,
                             Error *error) {
    Bytes all = {0};
    for (Bytes column, text; label_take_column(&columns, &column);) {
        if (!members->read_text(members, column, &text, error) ||
            (gzip_starts(text) && !members_inflate(members, column, &text, error)))
            return false;
        if (!text.size || text.size > LIMIT_LINE_BYTES)
            return FAIL(error, ERROR_DATA, "has no label in '%.*s'", BYTES_ARG(column));
        all = !all.size ? text
                        : bytes_of_text(arena_format(members->arena, "%.*s %.*s", BYTES_ARG(all),
                                                     BYTES_ARG(text)));
    }
    *label = label_of_text(all, members->arena);
    return true;
}

bool members_read_label(const Members *members, const Catalog *catalog, StoredLabel *label,
                        Error *error) {
    if (catalog->label)
        return read_given_label(members, label_columns(catalog->label), label, error);
    Bytes text = {0};
    for (const char *const *usual = members->usual_labels; *usual && !text.data; usual++)
        if (!members->read_text(members, bytes_of_text(*usual), &text, error))
            return false;
    *label = label_of_text(text, members->arena);
    return true;
}

bool members_emit(const Members *members, const SourceSettings *settings, StoredSample *sample,
                  Error *error) {
    for (int i = 0; i < settings->column_count; i++)
        if (!members->read_text(members, bytes_of_text(settings->columns[i]), &sample->fields[i],
                                error))
            return false;
    return true;
}

void members_survey(const Members *members, const Member *image, Survey *survey) {
    survey->image_count += image != NULL;
    for (size_t i = 0; i < members->count; i++)
        if (&members->items[i] != image &&
            !bytes_are(members->items[i].name, PACKED_OBJECTS_MEMBER))
            survey_add_column(survey, members->items[i].name);
}

bool members_fail_imageless(const SourceSettings *settings, Error *error) {
    if (settings->path)
        return FAIL(error, ERROR_DATA, "has no field '%s'", settings->path);
    return FAIL(error, ERROR_DATA, "has no image");
}
