/* Turning the cells of label columns into classes or numbers. */
#pragma once

#include "source/list/columns.h"
#include "source/list/label_doubts.h"
#include "source/list/numbers.h"
#include "source/list/sample_table.h"

/* The numbers in a column of names. */
typedef struct {
    const char *number_row, *name_row; /* the first of each */
    size_t name;                       /* that row's */
    uint64_t number_count;
    bool has_fraction;
    bool has_true_name; /* not just a mark such as N/A */
} Mixture;

/* Empty when zeroed. Labels are taken for numbers until `as_names` is set. */
typedef struct {
    bool as_names;
    Buffer wholes; /* int64_t: a whole number, or a name's number */
    Buffer reals;  /* float */
    size_t width;  /* of the first row */
    NumberForms forms;
    NameTable names;
    Mixture mixture;
    char separator;    /* between tags, which are added as names */
    Buffer tags;       /* Bytes: the present row's */
    Buffer tag_starts; /* int64_t: in `wholes`, each row's and the end. Empty without tags */
} LabelCells;

typedef enum { LABELS_ADDED, LABELS_FAILED, LABELS_ARE_NAMES } LabelOutcome;

/* Adds the present row's. After LABELS_ARE_NAMES, start again with `as_names`. */
LabelOutcome label_cells_add(LabelCells *labels, Rows *rows, const Columns *columns);
/* Adds one name, which needn't be a cell. A faulty one fails `rows`. */
void label_cells_add_name(LabelCells *labels, Rows *rows, Bytes name);
/* Checks the labels as a whole, and moves them to `table`. */
bool label_cells_finish(LabelCells *labels, Rows *rows, const Columns *columns, bool has_class_file,
                        TableBuilder *table);
void label_cells_free(LabelCells *labels);
