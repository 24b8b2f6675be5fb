/* Which of a list's columns hold the path, the labels and the fields. */
#pragma once

#include "source/list/reader.h"

/* Fixed text, then a cell unless `column` is NO_COLUMN. */
typedef struct {
    Bytes text;
    size_t column;
} PathPiece;

typedef struct {
    PathPiece *path;
    size_t piece_count;
    size_t *labels;
    size_t label_count;
    size_t fields[LIMIT_FIELDS];
    bool is_detection;    /* rows are an index, MXNet's detection labels and the path */
    bool is_ragged;       /* a row may have more cells than the first */
    bool by_folder;       /* the label is the name of the path's folder */
    bool names_images;    /* the first row's path has an image's extension */
    bool starts_with_ids; /* which would otherwise be the label */
} Columns;

/* From --path, --label and --emit, or else from names and the first rows. `columns` lives as long
 * as `list`, which are left rewound. */
bool columns_choose(ListReader *list, Bytes root, const SourceSettings *settings, Columns *columns);

/* The column with that name, or number from 1. The error blames `option`. */
bool columns_find(ListReader *list, const char *option, Bytes name, size_t *column);

/* What finds that column: its name, or else its number. */
const char *columns_name(ListReader *list, size_t column);

bool columns_in_path(const Columns *columns, size_t column);

/* The present row's path, with forward slashes. `path` is working space. */
bool columns_read_path(ListReader *list, const Columns *columns, Buffer *path);

/* A detection row's labels, as floats in `labels`. False if one is no number. */
bool columns_read_detection(const ListReader *list, Buffer *labels);
