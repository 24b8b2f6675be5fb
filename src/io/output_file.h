/* A file that gets its final name only once it is whole. Errors are ERROR_SYSTEM and name it. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

typedef struct OutputFile OutputFile;

/* Unless `overwrite`, a file at `path` is an error, now and at the commit. */
OutputFile *output_file_create(const char *path, bool overwrite, Error *error);
/* Buffered. */
bool output_file_write(OutputFile *file, const void *data, size_t size, Error *error);
/* Changes bytes that were written before, such as a header. */
bool output_file_patch(OutputFile *file, uint64_t offset, const void *data, size_t size,
                       Error *error);
uint64_t output_file_size(const OutputFile *file);

/* Optional, for a file that waits long for its commit: ends the writing, and frees the buffer. */
bool output_file_finish(OutputFile *file, Error *error);

/* Both free `file`. After a failed commit, or a discard, nothing is left on disk. */
bool output_file_commit(OutputFile *file, Error *error);
void output_file_discard(OutputFile *file);

/* As `mkdir -p`. */
bool make_folders(const char *path, Error *error);
