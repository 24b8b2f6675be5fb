/* A local file that Stoker wrote, and can do without: an index. It stays open, so replacing it
 * whole disturbs no reader. Threads and forked children may share one. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"

/* Closed, and as if empty, when zeroed. */
typedef struct {
    int fd; /* open only if there is a size */
    uint64_t size, version;
} IndexFile;

/* A missing file opens as an empty one. A failure leaves it so too, and sets errno. */
bool index_file_open(IndexFile *file, const char *path);
void index_file_close(IndexFile *file);

/* Both are false unless all the bytes could be read. The second fills an empty buffer. */
bool index_file_read(const IndexFile *file, uint64_t offset, void *out, size_t size);
bool index_file_load(const IndexFile *file, uint64_t offset, size_t size, Buffer *out);

/* Whether it has been written over since it was opened. */
bool index_file_has_changed(const IndexFile *file);
