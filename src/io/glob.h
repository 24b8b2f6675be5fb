/* Local wildcards: `*`, `?`, `[a-z]`, and `**` for any depth of folders. glob(3) has no `**`, and
 * can tell of a folder that it can't list only through global state. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct {
    const char *pattern;
    bool (*visit)(void *context, const char *path); /* false ends the walk, with `error` filled */
    void *context;
    Arena *arena;
    Error *error;
    const char *unfollowed_link; /* set, in `arena`, to the first link to a folder that `**` met */
} Glob;

/* Visits the matches in no order. A folder that can't be listed is an error. */
bool glob_walk(Glob *glob);
