/* Whole reads and writes on file descriptors, through signals and short counts. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/error.h"

/* The bytes read, fewer than `size` only at the end of the file; -1 with errno set. */
ssize_t read_fully_at(int fd, void *out, size_t size, uint64_t offset);

/* The room that read_to_end wants in its buffer for each read. */
enum { READ_TO_END_STEP = 4096 };

/* Appends all that is left. False with errno set, EFBIG past `limit` bytes. */
bool read_to_end(int fd, uint64_t limit, Buffer *out);

/* False with errno set. */
bool write_fully(int fd, const void *data, size_t size);

/* The cause alone of a failure to open or read with this errno, with its kind and code. */
void error_set_errno(Error *error, int code);

/* What a failure to open or read with this errno is: the file's fault, or the machine's. */
ErrorKind read_error_kind(int code);
