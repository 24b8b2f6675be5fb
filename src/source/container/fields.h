/* Records whose parts have names, as in WebDataset and TFRecord: which is the image, which the
 * label, and what --emit gets. */
#pragma once

#include "source/container/survey.h"

typedef struct {
    Bytes name;
    Span span;
} Field;

/* One record's. Set the first four, and zero the rest. */
typedef struct Fields {
    Window *window;
    Arena *arena;
    /* A column's value; `text->data` is NULL where the record has none. */
    bool (*read_text)(const struct Fields *fields, Bytes column, Bytes *text, Error *error);
    const char *const *usual_labels; /* ending with NULL */

    Field *items;
    size_t count, capacity;
} Fields;

void fields_add(Fields *fields, Field field);
/* The last field of that name, or NULL. */
const Field *fields_find(const Fields *fields, Bytes name);
/* The bytes of `span`, which last as long as the arena's. */
bool fields_view(const Fields *fields, Span span, Bytes *bytes, Error *error);

/* From the catalog's label columns, or else the first of the usual ones that the record has. */
bool fields_read_label(const Fields *fields, const Catalog *catalog, StoredLabel *label,
                       Error *error);
/* A column that the record lacks is left empty. */
bool fields_emit(const Fields *fields, const Settings *settings, Sample *sample, Error *error);
/* Tells the survey of every field but `image`, which may be NULL. */
void fields_survey(const Fields *fields, const Field *image, Survey *survey);
bool fields_fail_imageless(const Settings *settings, Error *error);

/* A key of a sample's JSON member is the column "json.KEY", or just "KEY". */
#define JSON_COLUMN_PREFIX "json."

/* Whether `wanted` names the listed `column`, or something within it. */
bool column_holds(Bytes column, Bytes wanted);
