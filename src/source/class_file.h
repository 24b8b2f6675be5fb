/* The file behind --classes. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/name_table.h"

typedef struct {
    size_t count;
    const char **names;     /* of each class; empty for a number that the file leaves out */
    const int64_t *numbers; /* the class of each wanted name */
} ClassMap;

/* Reads a name a line, or names with their numbers. It is an error if one of the source's names,
 * `wanted`, is missing. `map` lives in `arena`. */
bool class_file_read(const char *path, const NameTable *wanted, Arena *arena, ClassMap *map,
                     Error *error);
