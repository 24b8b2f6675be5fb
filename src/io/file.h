/* A file or URL that is read at any offset. Indexers read through this alone, and never map data: a
 * file that changes while it is open is ERROR_SYSTEM, not SIGBUS. Errors name the file. An open URL
 * holds connections, so it must be closed before a fork. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/error.h"
#include "io/file_facts.h"
#include "io/timeout.h"

typedef struct File File;

/* `timeout` is with a server. */
bool file_facts(const char *path, Timeout timeout, FileFacts *facts, Error *error);
File *file_open(const char *path, Timeout timeout, Error *error);
/* Appends all of a file, which may be a pipe, unless it is longer than `limit`. */
bool file_read_whole(const char *path, Timeout timeout, uint64_t limit, Buffer *out, Error *error);

/* The facts, and up to FILE_HEAD_SIZE first bytes into `head`: none of a folder or a pipe. A URL
 * takes one request, and is refused if it gives a web page. */
bool file_probe(const char *path, Timeout timeout, FileFacts *facts, uint8_t *head,
                size_t *head_size, Error *error);

/* Hashes the size, and up to `most_blocks` (2 or more) evenly spread blocks of 64 KiB. Indexes
 * store the result. */
bool file_hash(const char *path, Timeout timeout, uint64_t most_blocks, uint64_t *hash,
               Error *error);

/* For a local file that was probed as `before`, and may be held in memory since. It fails if the
 * size or the head is another now, so a file may be removed, or saved again as it was. */
bool file_check_unchanged(const char *path, const FileFacts *before, Error *error);

void file_close(File *file);
const char *file_path(const File *file);
uint64_t file_size(const File *file);
uint64_t file_version(const File *file);

/* Exactly `size` bytes; it is ERROR_DATA if the file ends first. Small reads near each other are
 * served from one buffer, so walking over headers is cheap. For one thread at a time. */
bool file_read(File *file, uint64_t offset, void *out, size_t size, Error *error);
/* The same, but `*got` may be less than `size` at the end, which need not be known before. The
 * error of a URL gives the cause alone. */
bool file_read_some(File *file, uint64_t offset, void *out, size_t size, size_t *got, Error *error);

/* A URL that is out of reach counts as one, so that reading it fails with the
 * cause, and an outage never passes for a data set without labels. */
bool path_is_file(const char *path, Timeout timeout);
