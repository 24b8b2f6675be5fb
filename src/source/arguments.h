/* From the SOURCE arguments of one group to the files and folders that are opened. */
#pragma once

#include "source/stored.h"

typedef struct {
    TextList paths;
    const int64_t *arguments; /* for each path, the number of its SOURCE */
    const char *left_out;     /* as from expand_sources */
} FoundPaths;

/* Expands `settings->names`. With `looks_inside` it also acts on --split, and puts in a folder's
 * place the files that it stands for. All of `found` lives in `arena`. */
bool arguments_find_paths(const SourceSettings *settings, bool looks_inside, Arena *arena,
                          FoundPaths *found, Error *error);
