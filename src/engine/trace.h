/* --trace: a timeline in Chrome's trace event format, to which every worker appends. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/error.h"

/* The file's descriptor, or -1 after an error. Its threads are the workers, then the engine. */
int trace_open(const char *path, int worker_count, Error *error);
/* Once no worker runs. A file that could not be written whole is removed. */
void trace_close(int fd, const char *path);

/* Times are clock_now's. */
void trace_add(Buffer *events, int thread, const char *name, uint64_t start, uint64_t end);
/* One write, so that workers' events don't interleave. */
void trace_flush(int fd, Buffer *events);
