/* Which of a table's columns hold the image, the labels and the fields. */
#pragma once

#include "config/settings.h"
#include "source/columnar/table.h"

/* A column's value; or, for Hugging Face's images, their bytes and the path that stands in for null
 * ones. Python's view of a Dataset has a third member: the number of one of `files`, an offset and
 * a size, as 64 bits each. Any may be NO_NODE. */
typedef struct {
    int value, path, range;
} Pick;

/* It lives in the table's arena. */
typedef struct {
    Pick image; /* all are NO_NODE where a template builds its path */
    Template template;
    int template_nodes[LIMIT_FIELDS], template_node_count;
    bool is_view; /* Python's, of a Dataset */
    TextList files;
    int key; /* or NO_NODE */
    int *labels;
    size_t label_count;
    bool labels_are_asked, labels_are_folders;
    Bytes class_names; /* a JSON array from the features, which lasts as they do; or empty */
    Pick fields[LIMIT_FIELDS];
    const char **columns; /* those that can be read, less the image's */
    size_t column_count;
} ColumnChoice;

/* From the settings, else the features, else the names. Errors name the table. */
bool column_choice_make(Table *table, const SourceSettings *settings, ColumnChoice *choice,
                        Error *error);

/* The node of a column that an option names. */
bool column_choice_find(Table *table, const char *option, const char *name, int *node,
                        Error *error);

/* A struct's member of that name; otherwise NO_NODE. */
int column_member(const Table *table, int node, const char *name);
/* The only leaf of a column of values, or of lists of them; otherwise NO_NODE. */
int column_only_leaf(const Table *table, int node);
