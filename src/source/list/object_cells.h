/* The member `objects` of JSON Lines. */
#pragma once

#include "source/list/reader.h"
#include "source/list/sample_table.h"
#include "source/object_lists.h"

/* Empty when zeroed. */
typedef struct {
    bool has_boxes;
    size_t column;
    unsigned details;
    int format;
    ObjectClasses classes;
    const char *left_out; /* why there are no boxes, though there is such a member */
    const char *counted;  /* a place in the list, and its line */
    uint64_t line;
} ObjectCells;

/* Goes through a list that has the member, and rewinds it. */
void object_cells_survey(ObjectCells *objects, ListReader *list, const SourceSettings *settings);
/* The rest are for where it `has_boxes`. The first comes before any row. */
void object_cells_start(ObjectCells *objects, const ListReader *list, TableBuilder *table);
void object_cells_add(ObjectCells *objects, ListReader *list, TableBuilder *table);
void object_cells_name_classes(const ObjectCells *objects, TableBuilder *table);
void object_cells_free(ObjectCells *objects);
