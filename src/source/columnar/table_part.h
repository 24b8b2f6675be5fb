/* A Parquet or Arrow file as a part of a source. */
#pragma once

#include "source/columnar/row_labels.h"
#include "source/columnar/row_objects.h"

/* A Part's state. */
typedef struct {
    const SourceSettings *settings;
    PageCache *cache;
    Table table;
    ColumnChoice choice;
    Cells cells;
    RowLabels labels;
    RowObjects objects;
    Bytes root; /* where the paths of images start */
} TablePart;

bool table_part_open(const PartRequest *request, const TableFormat *format, Part *part,
                     Error *error);
void table_part_close(Part *part);
