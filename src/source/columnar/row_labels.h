/* A table's labels: classes, numbers, vectors or tags, by its columns' types. Errors give the cause
 * alone. */
#pragma once

#include "base/name_table.h"
#include "source/columnar/cells.h"
#include "source/columnar/choice.h"
#include "source/format.h"

/* Without labels when zeroed. */
typedef struct {
    int *leaves;
    size_t leaf_count;
    LabelKind kind;
    size_t width;
    size_t stated_count;   /* of the classes that the features name */
    bool is_multi_hot;     /* a row lists some of those */
    bool are_folders;      /* the leaf holds paths */
    const char *tag_marks; /* what separates the tags in a string; NULL where it is one label */
    NameTable names;       /* sorted; empty where the labels are numbers */
} RowLabels;

/* Before the shelf is made. */
bool row_labels_want(RowLabels *labels, const ColumnChoice *choice, const PartRequest *request,
                     Cells *cells, SourceInfo *info, Error *error);
/* Fills the label members of `info`. It reads all labels, unless the metadata says enough. */
bool row_labels_settle(RowLabels *labels, const ColumnChoice *choice, const PartRequest *request,
                       const Cells *cells, TableAccess *access, SourceInfo *info);
void row_labels_free(RowLabels *labels);

bool row_labels_read(const RowLabels *labels, const Cells *cells, TableAccess *access, RowName name,
                     StoredSample *sample);

/* These set the classes of `info`: from a JSON array of names, returning how many; and from the
 * largest value that each of a leaf's chunks states, if all do. */
size_t row_labels_take_names(Bytes array, IndexStore *indexes, Arena *arena, SourceInfo *info);
bool row_labels_take_largest(const Table *table, int leaf, SourceInfo *info);
