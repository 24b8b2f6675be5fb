/* Turning the cells of label columns into classes or numbers. */
#pragma once

#include "source/list/columns.h"
#include "source/list/numbers.h"
#include "source/list/sample_table.h"

/* What separates tags before spaces do, the strongest first. */
#define TAG_MARKS "|;,"
#define TAGS_ADVICE "if a cell is a set of classes, give --label-type tags"

/* The numbers in a column of names. */
typedef struct {
    const char *number_row, *name_row; /* the first of each */
    size_t name;                       /* that row's */
    uint64_t number_count;
    bool has_fraction;
    bool has_true_name; /* not just a mark such as N/A */
} NameMix;

/* Empty when zeroed. Labels are taken for numbers until `as_names` is set. */
typedef struct {
    bool as_names;
    Buffer wholes; /* int64_t: a whole number, or a name's number */
    Buffer reals;  /* float */
    size_t width;  /* of the first row */
    NumberForms forms;
    NameTable names;
    NameMix mixture;
    char separator;    /* between tags, which are added as names */
    Buffer tags;       /* Bytes: the present row's */
    Buffer tag_starts; /* int64_t: in `wholes`, each row's and the end. Empty without tags */
} LabelCells;

typedef enum { LABELS_ADDED, LABELS_FAILED, LABELS_ARE_NAMES } LabelOutcome;

/* Adds the present row's. After LABELS_ARE_NAMES, start again with `as_names`. */
LabelOutcome label_cells_add(LabelCells *labels, ListReader *list, const Columns *columns);
/* Fails `list` if `cell` holds a JSON or Python object. */
bool label_cells_refuse_object(ListReader *list, Bytes cell);
/* Adds one name, which needn't be a cell. A faulty one fails `list`. */
void label_cells_add_name(LabelCells *labels, ListReader *list, Bytes name);
/* Checks the labels as a whole, and moves them to `table`. */
bool label_cells_finish(LabelCells *labels, ListReader *list, const Columns *columns,
                        bool has_class_file, TableBuilder *table);
void label_cells_free(LabelCells *labels);
