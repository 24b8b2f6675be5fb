/* The class map behind --classes. */
#pragma once

#include "base/name_table.h"
#include "config/settings.h"

typedef struct {
    size_t count;
    const char **names;     /* of each class; empty for a number that the map leaves out */
    const int64_t *numbers; /* the class of each wanted name */
    bool has_names;         /* false for a data set whose classes are bare numbers */
} ClassMap;

/* Reads a class file, or another data set's classes. It is an error if one of the
 * source's names, `wanted`, is missing. `map` lives in `arena`. */
bool class_map_read(const SourceSettings *settings, const NameTable *wanted, Arena *arena,
                    ClassMap *map, Error *error);
