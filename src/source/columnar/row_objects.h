/* A table's column `objects`: a struct of lists, or a list of structs. */
#pragma once

#include "source/columnar/cells.h"
#include "source/format.h"
#include "source/object_lists.h"

/* Zeroed, it stands for a table without boxes. */
typedef struct {
    int nodes[MEMBER_COUNT]; /* 0 for a member that it lacks */
    int format;
    ObjectClasses classes;
} RowObjects;

static inline bool row_objects_exist(const RowObjects *objects) {
    return objects->nodes[MEMBER_BOX] != 0;
}

/* Finds the members, and tells `cells` of them. */
bool row_objects_want(RowObjects *objects, const SourceSettings *settings, Cells *cells,
                      SourceInfo *info, Error *error);
/* Once the shelf is made and the rows' labels are settled: finds the classes. */
bool row_objects_settle(RowObjects *objects, IndexStore *indexes, const Cells *cells,
                        TableAccess *access, SourceInfo *info);
bool row_objects_read(const RowObjects *objects, const Cells *cells, TableAccess *access,
                      RowName name, StoredSample *sample);
void row_objects_free(RowObjects *objects);
