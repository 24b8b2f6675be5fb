/* Threads of this process that run the worker loop. */
#pragma once

#include "engine/worker/worker.h"

typedef struct ThreadPool ThreadPool;

/* Starts `count` of the shared state's threads, from `first`. They block all signals but faults. */
ThreadPool *thread_pool_start(const SharedState *shared, int first, int count,
                              pthread_rwlock_t *turns, Error *error);

/* Stops the board and joins them. False if one is stuck in a sample: it is left behind, and the
 * shared state must then never be closed. */
bool thread_pool_stop(ThreadPool *pool);
