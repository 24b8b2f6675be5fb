/* The labels of an array of samples, which lie in an array of their own. */
#pragma once

#include "source/array/array_file.h"
#include "source/container/stored_label.h"

typedef struct {
    ArrayFile array; /* zeroed where there are none */
    LabelScheme scheme;
} ArrayLabels;

/* Reads the file that --label names, or else one beside `path` that is named as its labels would
 * be. It must have `count` rows. Free `array.loaded` after a failure too. */
bool array_labels_open(const char *path, uint64_t count, const SourceSettings *settings,
                       ArrayLabels *labels, Error *error);

/* `arena` is used only for rows of several labels. */
StoredLabel array_label(const ArrayLabels *labels, uint64_t row, Arena *arena);
