/* A file that is read at any offset. Indexers read through this alone, and never map data: a file
 * that shrinks must be an error, not SIGBUS. Errors name the file. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

typedef struct File File;

typedef struct {
    bool is_folder;
    bool is_seekable; /* false for a pipe or a device */
    uint64_t size;
    uint64_t stamp; /* changes when the content may have */
} FileFacts;

bool file_facts(const char *path, FileFacts *facts, Error *error);

File *file_open(const char *path, Error *error);
void file_close(File *file);
const char *file_path(const File *file);
uint64_t file_size(const File *file);

/* Exactly `size` bytes; it is ERROR_DATA if the file ends first. Small reads near each other are
 * served from one buffer, so walking over headers is cheap. For one thread at a time. */
bool file_read(File *file, uint64_t offset, void *out, size_t size, Error *error);

/* Appends all of a file, which may be a pipe, unless it is longer than `limit`. */
bool file_read_whole(const char *path, uint64_t limit, Buffer *out, Error *error);
