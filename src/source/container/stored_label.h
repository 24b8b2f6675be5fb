/* Labels as containers store them, and the one kind that all of a container's are given. */
#pragma once

#include "base/name_table.h"
#include "source/stored.h"

typedef enum {
    STORED_NOTHING,
    STORED_INTEGER,
    STORED_REAL,
    STORED_VECTOR, /* of two or more */
    STORED_NAME,
    STORED_KIND_COUNT,
} StoredKind;

typedef struct {
    StoredKind kind;
    int64_t integer;
    float real; /* set for an integer too */
    const float *vector;
    size_t width;
    Bytes name;
} StoredLabel;

StoredLabel label_of_integer(int64_t value);
/* A whole number counts as an integer. */
StoredLabel label_of_real(double value);
/* Borrows `values`. */
StoredLabel label_of_reals(const float *values, size_t count);
/* A number; numbers apart by spaces or commas, perhaps in brackets; or else a name. */
StoredLabel label_of_text(Bytes text, Arena *arena);

/* What a container's labels have been so far. Empty when zeroed. */
typedef struct {
    uint64_t counts[STORED_KIND_COUNT];
    uint64_t class_count, box_count, detection_count;
    size_t width; /* of the first vector */
    NameTable names;
} LabelTally;

/* Returns the integer, the name's number in `tally->names`, or else -1. */
int64_t tally_add(LabelTally *tally, const StoredLabel *label, Arena *arena);

/* Holds no pointer, and is stored in indexes. */
typedef struct {
    uint64_t class_count;
    int32_t kind; /* LabelKind */
    int32_t width;
    uint32_t has_boxes, is_by_name;
} LabelScheme;

static inline bool scheme_has_labels(const LabelScheme *scheme) {
    return scheme->kind != LABEL_NONE || scheme->has_boxes;
}

/* Goes by most of the labels, so that a damaged one makes only its own sample bad. */
LabelScheme tally_scheme(const LabelTally *tally, const SourceSettings *settings);
void scheme_describe(const LabelScheme *scheme, SourceInfo *info);

bool class_number_find(const char *const *sorted_names, size_t count, Bytes name, int64_t *number,
                       Error *error);

/* Sets the sample's label or boxes. `sorted_names` serves a scheme that is by name. */
bool scheme_apply(const LabelScheme *scheme, const char *const *sorted_names,
                  const StoredLabel *label, Arena *arena, StoredSample *sample, Error *error);
