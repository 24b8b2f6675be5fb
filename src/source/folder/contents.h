/* Folders that stand for other sources than their images. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "io/timeout.h"

/* Appends to `paths` (char *, in `arena`) the Hugging Face metadata file of `folder`, or that of
 * each folder in it; or its shards, if it holds one series of them and no images. Nothing is
 * appended for any other path. */
bool folder_contents_add(const char *folder, Timeout timeout, Arena *arena, Buffer *paths,
                         Error *error);
