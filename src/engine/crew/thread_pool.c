#include "engine/crew/thread_pool.h"

#include <signal.h>
#include <stdlib.h>

#include "base/memory.h"

enum { JOIN_SECONDS = 1 };

typedef struct {
    ThreadPool *pool;
    int number;
    pthread_t thread;
} Member;

struct ThreadPool {
    const Workshop *shop;
    pthread_rwlock_t *turns;
    int count;
    Member members[];
};

static void *run_member(void *argument) {
    Member *member = argument;
    Worker *worker = worker_create(member->pool->shop, member->number, member->pool->turns);
    worker_run(worker);
    worker_destroy(worker);
    return NULL;
}

ThreadPool *thread_pool_start(const Workshop *shop, int first, int count, pthread_rwlock_t *turns,
                              Error *error) {
    static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    ThreadPool *pool = must_calloc(1, sizeof *pool + count * sizeof(Member));
    pool->shop = shop;
    pool->turns = turns;
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++)
        sigdelset(&blocked, FAULTS[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int code = 0;
    while (!code && pool->count < count) {
        Member *member = &pool->members[pool->count];
        *member = (Member){.pool = pool, .number = first + pool->count};
        code = pthread_create(&member->thread, NULL, run_member, member);
        pool->count += code == 0;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!code)
        return pool;
    error_set(error, ERROR_SYSTEM, "can't start a worker thread: %s; lower --workers",
              strerror(code));
    thread_pool_stop(pool);
    return NULL;
}

bool thread_pool_stop(ThreadPool *pool) {
    board_stop(pool->shop->board);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += JOIN_SECONDS;
    bool all_ended = true;
    for (int i = 0; i < pool->count; i++) {
        if (pthread_timedjoin_np(pool->members[i].thread, NULL, &deadline) == 0)
            continue;
        pthread_detach(pool->members[i].thread);
        all_ended = false;
    }
    if (all_ended)
        free(pool);
    return all_ended;
}
