/* A set of names, numbered in the order they were added. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

#define NAME_ABSENT SIZE_MAX

/* Empty when zeroed. Owns copies of the names. */
typedef struct {
    size_t count;
    Buffer text;   /* each name, and a NUL */
    Buffer starts; /* size_t */
    size_t *slots; /* a name's number + 1, or 0 */
    size_t slot_count;
} NameTable;

/* The name's number, which is `count` before the call if it is new. */
size_t name_table_add(NameTable *table, Bytes name);
size_t name_table_find(const NameTable *table, Bytes name);
/* Valid until the next addition. */
const char *name_table_get(const NameTable *table, size_t number);
/* Renumbers the names by code point. Returns the new number of each old one, to be freed. */
size_t *name_table_sort(NameTable *table);
void name_table_free(NameTable *table);

/* Points to each of `count` names that lie one behind another from `*packed`, each with its NUL,
 * and moves `*packed` past them. NULL for none. */
const char **names_unpack(const char **packed, size_t count, Arena *arena);
/* Sorts by code point, as Python does. */
void names_sort(const char **names, size_t count);
