/* Which files of a data set's repository hold a split, by their names, as on Hugging Face's hub. */
#pragma once

#include "config/settings.h"

/* `files` are the paths of all files below the repository or folder `name`, in any order. `chosen`
 * gets those to open as sources, sorted. They are of one kind, the first there is of: Parquet,
 * Arrow, shards, metadata files, images, zips, lists. `split` is --split, or NULL for the only
 * split or else train. The array is in `arena`, and borrows the paths. Errors start with `name`. */
bool repository_choose(const char *name, TextList files, const char *split, bool quiet,
                       Arena *arena, TextList *chosen, Error *error);

typedef enum {
    CONTENT_NONE,
    CONTENT_DOUBTFUL, /* files that are chosen from only where a split is asked for */
    CONTENT_DATA_SET, /* tables, or shards that are named for splits */
} RepositoryContent;

RepositoryContent repository_content(TextList files, Arena *arena);

/* The place in `splits` of the one that `split` means: val stands for validation, and so on. */
bool repository_find_split(const char *name, TextList splits, const char *split, size_t *found,
                           Error *error);

/* Whether a name is train, val, test or the like; whether a path is a Parquet or Arrow file's. */
bool repository_is_usual_split(const char *name);
bool repository_is_table(const char *path);

/* Whether a file is named NAME-00000-of-00001 and more, as `datasets` names its shards. */
bool repository_is_numbered(Bytes file_name);
