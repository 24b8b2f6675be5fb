/* An object that is read at any offset, for set-up work and streams. Reads that run on, or skip a
 * little, share one request, so walking over a tar's headers costs one download of it. Errors give
 * the cause alone. */
#pragma once

#include "base/error.h"
#include "io/file_facts.h"
#include "io/timeout.h"

typedef struct RemoteFile RemoteFile;

/* One request brings the facts and the first FILE_HEAD_SIZE bytes. An S3 prefix opens as a folder.
 * `facts->is_missing` is set after a failure too. */
RemoteFile *remote_file_open(const char *url, Timeout timeout, FileFacts *facts, Error *error);
void remote_file_close(RemoteFile *file);

/* `*got` is less than `size` only where the object ends. */
bool remote_file_read(RemoteFile *file, uint64_t offset, void *out, size_t size, size_t *got,
                      Error *error);
