/* A path with braces in it: {key}, {COLUMN}, and {key/OLD/NEW} or {COLUMN/OLD/NEW}. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Fixed text, and then what one pair of braces stands for. */
typedef struct {
    Bytes text;
    const char *name; /* NULL after the last braces */
    int column;       /* the place of `name` in SourceSettings.columns, or TEMPLATE_KEY */
    Bytes old, new;   /* the last `old` becomes `new`, unless it is empty */
} TemplatePiece;

enum { TEMPLATE_KEY = -1 };

typedef struct {
    TemplatePiece *pieces;
    int count;
} Template;

/* Borrows `text`, and leaves each piece's `column` at TEMPLATE_KEY. Errors are ERROR_USAGE. */
bool template_parse(const char *text, Arena *arena, Template *template, Error *error);

/* `cells` are by `column`. If a value lacks its `old`, the result is empty and `lacking`, unless it
 * is NULL, gets the piece. */
Bytes template_fill(const Template *template, Bytes key, const Bytes *cells, Arena *arena,
                    const TemplatePiece **lacking);
