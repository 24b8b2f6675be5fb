/* The class map of --classes. */
#pragma once

#include "base/name_table.h"
#include "config/settings.h"

typedef struct {
    size_t count;
    const char **names;     /* of each class; empty for a number that the map leaves out */
    const int64_t *numbers; /* the class of each wanted name */
    bool has_names;         /* false for a data set whose classes are bare numbers */
} ClassMap;

/* Gives the map of --classes. That may name another data set, which is opened by the very code that
 * wants the map, so such code is handed this. */
typedef bool ClassMapReader(const SourceSettings *settings, const NameTable *wanted, Arena *arena,
                            ClassMap *map, Error *error);

/* Reads the class file `settings->classes`; or, where that is a data set, takes its classes
 * `names`. It is an error if one of the source's names, `wanted`, is missing. `map` lives in
 * `arena`. */
bool class_map_make(const SourceSettings *settings, TextList names, const NameTable *wanted,
                    Arena *arena, ClassMap *map, Error *error);
