/* Captions in files beside the images, and kohya's folder names: "10_name" is ten repeats. */
#pragma once

#include "config/settings.h"

#define CAPTION_COLUMN "txt"

bool path_names_caption(Bytes path);

typedef struct {
    bool is_kohya; /* if not, it has one repeat and no caption */
    uint32_t repeats;
    Bytes caption; /* of images that lack their own */
} FolderName;

/* The result borrows from `name`. */
FolderName folder_name_parse(Bytes name);

/* The text of NAME.txt, or else NAME.caption, for the image at `path`; or else `fallback`, unless
 * that has no data. It lives in `arena`. Errors give the cause alone. */
bool caption_read(const char *path, Bytes fallback, const SourceSettings *settings, Arena *arena,
                  Bytes *caption, Error *error);
