/* The sides of a source's images, kept in a file beside its index. An image is known by a stamp of
 * its name and its file's version, so adding, removing or changing one costs only that one. */
#pragma once

#include "base/image.h"
#include "source/source.h"

typedef struct {
    uint64_t stamp;
    Size size;
} SizeEntry;

/* Where it is or would be kept, to be freed; NULL if there is no place. */
char *size_index_path(const Source *source, bool apply_exif);

/* Fills the empty `entries`, but not from a file that is missing, damaged or of another version. */
void size_index_load(const char *path, Buffer *entries);
/* 0 by 0 where there is none. */
Size size_index_find(const Buffer *entries, uint64_t stamp);
/* Sorts `entries`, and replaces the file at once, so ranks need no lock. */
bool size_index_save(const char *path, Buffer *entries, Error *error);
