/* From sources as they were typed to the paths that they stand for. */
#pragma once

#include "config/settings.h"
#include "io/timeout.h"

/* Expands braces (`{a,b}`, `{000..146}`, `{0..8..2}`), `~/`, and local globs (`**` too), whose
 * matches are sorted. A path that exists is taken as it is. A folder that a glob can't list is an
 * error. `*left_out` is NULL, or tells of a link that `**` didn't follow. Both results live in
 * `arena`. */
bool expand_sources(TextList sources, Timeout timeout, Arena *arena, TextList *paths,
                    const char **left_out, Error *error);
