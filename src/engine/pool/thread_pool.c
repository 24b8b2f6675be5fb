#include "engine/pool/thread_pool.h"

#include <signal.h>
#include <stdlib.h>

#include "base/memory.h"

enum { JOIN_SECONDS = 1 };

typedef struct {
    ThreadPool *pool;
    int number;
    pthread_t thread;
} PoolThread;

struct ThreadPool {
    const SharedState *shared;
    pthread_rwlock_t *turns;
    int count;
    PoolThread threads[];
};

static void *run_member(void *argument) {
    PoolThread *own = argument;
    Worker *worker = worker_create(own->pool->shared, own->number, own->pool->turns);
    worker_run(worker);
    worker_destroy(worker);
    return NULL;
}

ThreadPool *thread_pool_start(const SharedState *shared, int first, int count,
                              pthread_rwlock_t *turns, Error *error) {
    static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    ThreadPool *pool = must_calloc(1, sizeof *pool + count * sizeof(PoolThread));
    pool->shared = shared;
    pool->turns = turns;
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++)
        sigdelset(&blocked, FAULTS[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int code = 0;
    while (!code && pool->count < count) {
        PoolThread *own = &pool->threads[pool->count];
        *own = (PoolThread){.pool = pool, .number = first + pool->count};
        code = pthread_create(&own->thread, NULL, run_member, own);
        pool->count += code == 0;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!code)
        return pool;
    error_set(error, ERROR_SYSTEM, "can't start a worker thread: %s; lower --workers",
              errno_text(code));
    thread_pool_stop(pool);
    return NULL;
}

bool thread_pool_stop(ThreadPool *pool) {
    board_stop(pool->shared->board);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += JOIN_SECONDS;
    bool all_ended = true;
    for (int i = 0; i < pool->count; i++) {
        if (pthread_timedjoin_np(pool->threads[i].thread, NULL, &deadline) == 0)
            continue;
        pthread_detach(pool->threads[i].thread);
        all_ended = false;
    }
    if (all_ended)
        free(pool);
    return all_ended;
}
