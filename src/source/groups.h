/* Opens the groups of a source's arguments, each with its own settings, as one list of parts. */
#pragma once

#include "source/parts.h"

typedef struct {
    size_t first_part, part_count;
    IndexStore *indexes; /* its own, or NULL */
} OpenGroup;

typedef struct {
    OpenGroup *items;
    size_t count;
} GroupList;

/* As parts_open. Close the parts, and then the groups, after a failure too. */
bool groups_open(const SourceSettings *settings, IndexStore *indexes, Arena *arena,
                 GroupList *groups, PartList *parts, Error *error);
void groups_close(GroupList *groups);
