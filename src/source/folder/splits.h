/* Folders that hold tables, or several splits: a repository from the hub, or what `save_to_disk`
 * wrote. Paths (char *) are appended to `paths`, and live in `arena`. */
#pragma once

#include "source/folder/scan.h"
#include "source/stored.h"

/* Acts on --split, for a local path. It appends the split's files, or else may replace `*folder`
 * by the split's own. */
bool splits_choose(const char **folder, const SourceSettings *settings, Arena *arena, Buffer *paths,
                   Error *error);

/* Appends the tables or shards of the default split, unless the folder is one of images. */
bool splits_add_default(const char *folder, bool quiet, Arena *arena, Buffer *paths, Error *error);
/* The same for --split too, where `top` lists an S3 prefix. */
bool splits_add_from_s3(const char *folder, const Listing *top, const SourceSettings *settings,
                        Arena *arena, Buffer *paths, Error *error);

/* Acts on --split, where `paths` are several local files, as a glob's matches are. */
bool splits_narrow_files(TextList *paths, const SourceSettings *settings, Arena *arena,
                         Error *error);
