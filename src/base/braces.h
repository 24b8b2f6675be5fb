/* A shell's brace expansion: `{a,b}`, `{000..146}` and `{0..8..2}`, nested too. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *text;
    bool is_command; /* then only ranges and lists of plain words expand */
    bool (*visit)(void *context, const char *text); /* false ends the walk, with `error` filled */
    void *context;
    Error *error;
} BraceWalk;

/* Visits each result, in order. */
bool braces_expand(const BraceWalk *walk);
