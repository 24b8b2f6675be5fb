/* The workers, in whichever mode the settings ask for, and the watch over them. */
#pragma once

#include "engine/shared_state.h"

typedef struct WorkerPool WorkerPool;

WorkerPool *worker_pool_start(const SharedState *shared, Error *error);
/* Returns whether the shared state may be closed: see thread_pool_stop. */
bool worker_pool_stop(WorkerPool *workers);

/* Call it while rows are posted. With --workers 0 it does some of the work. It fails on a timeout,
 * and when workers can no longer be had. */
bool worker_pool_attend(WorkerPool *workers, Error *error);

/* As engine_watch_output. */
void worker_pool_watch_output(WorkerPool *workers, int fd);

/* As engine_wait. `has_work` says whether rows are posted. With a `nap`, in nanoseconds, it sleeps
 * that long through finished batches. */
bool worker_pool_wait(WorkerPool *workers, bool has_work, int other_fd, int timeout_ms,
                      uint64_t nap);
