/* Folders that stand for other sources than their images. */
#pragma once

#include "source/stored.h"

/* Appends to `paths` (char *, in `arena`) the Hugging Face metadata file of `folder`, or that of
 * each folder in it; or its shards, if it holds no images, and they are one series or, by --label,
 * its classes; or its tables; or what --split chooses. Nothing is appended for any other path. */
bool folder_contents_add(const char *folder, const SourceSettings *settings, Arena *arena,
                         Buffer *paths, Error *error);
