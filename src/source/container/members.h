/* Records whose parts have names, as in WebDataset and TFRecord: which is the image, which the
 * label, and what --emit gets. */
#pragma once

#include "source/container/survey.h"

typedef struct {
    Bytes name;
    Span span;
} Member;

/* One record's. Set the first four, and zero the rest. */
typedef struct Members {
    Window *window;
    Arena *arena;
    /* A column's value; `text->data` is NULL where the record has none. */
    bool (*read_text)(const struct Members *members, Bytes column, Bytes *text, Error *error);
    const char *const *usual_labels; /* ending with NULL */

    Member *items;
    size_t count, capacity;
} Members;

void members_add(Members *members, Member field);
/* The last field of that name, or NULL. */
const Member *members_find(const Members *members, Bytes name);
/* The bytes of `span`, which last as long as the arena's. */
bool members_view(const Members *members, Span span, Bytes *bytes, Error *error);

/* Replaces gzip data with what it holds, which lasts as long as the arena's bytes. */
bool members_inflate(const Members *members, Bytes name, Bytes *bytes, Error *error);

/* From the catalog's label columns, or else the first of the usual ones that the record has. */
bool members_read_label(const Members *members, const Catalog *catalog, StoredLabel *label,
                        Error *error);
/* A column that the record lacks is left empty. */
bool members_emit(const Members *members, const SourceSettings *settings, StoredSample *sample,
                  Error *error);
/* Tells the survey of every field but `image`, which may be NULL. */
void members_survey(const Members *members, const Member *image, Survey *survey);
bool members_fail_imageless(const SourceSettings *settings, Error *error);
