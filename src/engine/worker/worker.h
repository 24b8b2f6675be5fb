/* The one worker loop, for forked workers, the thread pool and --workers 0. */
#pragma once

#include <pthread.h>

#include "engine/shared_state.h"

typedef struct Worker Worker;

/* On the thread that will use it. `thread` is below the shared state's thread_count. `turns` is
 * shared by the threads of a forked worker that has several, and otherwise NULL: a row that was at
 * hand in a crash is retried alone, so that a second crash names the guilty one. */
Worker *worker_create(const SharedState *shared, int thread, pthread_rwlock_t *turns);
void worker_destroy(Worker *worker);

/* Works for a short while; false if there was nothing to do. */
bool worker_step(Worker *worker);

/* Works, and sleeps when there is no work, until the board is stopped. */
void worker_run(Worker *worker);
