/* Taking paths apart and putting them together. A path may be a URL. */
#pragma once

#include <sys/stat.h>

#include "base/arena.h"
#include "base/error.h"

bool path_is_url(Bytes path);

/* All up to and with the last slash; empty without one. */
Bytes path_folder(Bytes path);
/* All after it. */
Bytes path_name(Bytes path);
/* All before the first slash, or all without one. */
Bytes path_top(Bytes path);
/* All before the last dot of the name. */
Bytes path_stem(Bytes path);

/* Names that no user made: those that start with a dot, and macOS's sidecar folder. */
bool path_is_hidden(Bytes name);

/* For a link that can't be followed: whether its name lacks a file's extension, such as ".txt". */
bool path_may_name_folder(Bytes path);

/* `path` within `folder`, which may be empty; an absolute `path` or a URL stays as it is. */
char *path_join(Arena *arena, Bytes folder, Bytes path);
/* The same for a file's plain name from a list: below an HTTP root it is escaped, and the root's
 * query stays last. */
char *path_below(Arena *arena, Bytes root, Bytes name);
/* The file `name` in the folder of the file `path`, with any query of its URL. */
char *path_beside(Arena *arena, const char *path, const char *name);
/* The folder that holds the folder `folder`, fit for path_join. */
Bytes path_parent(Arena *arena, Bytes folder);

/* The file `name` in Stoker's cache folder, to be freed; NULL where there is no such folder. */
char *path_in_cache(const char *name);

/* Turns Windows' backslashes, in place. */
void path_use_slashes(char *path);

/* Local paths only. */
bool path_exists(const char *path);
bool paths_are_one(const char *a, const char *b);

/* The facts of what a link leads to. A broken link counts as a file, as in ImageFolder, but is an
 * error where it may have led to a folder, whose loss would renumber the classes. */
bool link_follow(const char *path, struct stat *facts, Error *error);
