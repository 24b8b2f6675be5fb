/* The classes of a container's objects, where each object has a number, a name, or both. */
#pragma once

#include "base/name_table.h"

/* Empty when zeroed. */
typedef struct {
    uint64_t count; /* the largest number + 1 */
    NameTable names;
    Buffer
        named; /* size_t: for each number, its place in `names` + 2; 1 without one; 0 if unused */
} BoxClasses;

/* `number` is negative, or `name` empty, where the object has none. */
void box_classes_add(BoxClasses *classes, int64_t number, Bytes name);

static inline bool box_classes_are_by_name(const BoxClasses *classes) {
    return !classes->count && classes->names.count;
}

/* Appends the name of each class and a NUL, if any has one, and returns how many. Names without
 * numbers are sorted. */
size_t box_classes_name(BoxClasses *classes, Buffer *names);
void box_classes_free(BoxClasses *classes);
