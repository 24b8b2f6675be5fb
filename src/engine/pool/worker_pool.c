#include "engine/pool/worker_pool.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/pool/fork_server.h"
#include "engine/pool/thread_pool.h"
#include "engine/pool/watchdog.h"
#include "kernel/opencv.h"

struct WorkerPool {
    const SharedState *shared;
    Watchdog *watchdog;
    /* One of these three. */
    Worker *own_worker;
    ThreadPool *pool;
    ForkServer server;
    int output_fd; /* or -1 */
    Error loss;    /* of the server */
};

WorkerPool *worker_pool_start(const SharedState *shared, Error *error) {
    const Settings *settings = shared->dataset->settings;
    WorkerPool *workers = NEW(WorkerPool);
    workers->shared = shared;
    workers->output_fd = -1;
    opencv_set_threads(0);
    bool ok = true;
    if (workers_are_forked(settings)) {
        ok = fork_server_start(&workers->server, shared, error);
    } else if (settings->workers.count > 0) {
        workers->pool = thread_pool_start(shared, 0, shared->thread_count, NULL, error);
        ok = workers->pool != NULL;
    } else {
        workers->own_worker = worker_create(shared, 0, NULL);
    }
    if (!ok) {
        free(workers);
        return NULL;
    }
    workers->watchdog = watchdog_create(shared);
    return workers;
}

bool worker_pool_stop(WorkerPool *workers) {
    if (!workers)
        return true;
    watchdog_destroy(workers->watchdog);
    worker_destroy(workers->own_worker);
    fork_server_stop(&workers->server);
    bool all_ended = !workers->pool || thread_pool_stop(workers->pool);
    free(workers);
    return all_ended;
}

bool worker_pool_attend(WorkerPool *workers, Error *error) {
    if (workers->loss.kind != ERROR_NONE) {
        *error = workers->loss;
        return false;
    }
    if (!workers->own_worker)
        return watchdog_check(workers->watchdog, error);
    watchdog_arm(workers->watchdog);
    worker_step(workers->own_worker);
    watchdog_disarm(workers->watchdog);
    return true;
}

void worker_pool_watch_output(WorkerPool *workers, int fd) {
    workers->output_fd = fd;
}

bool worker_pool_wait(WorkerPool *workers, bool has_work, int other_fd, int timeout_ms,
                      uint64_t nap) {
    if (has_work) {
        int longest = workers->own_worker ? 0 : watchdog_interval_ms(workers->watchdog);
        timeout_ms = timeout_ms < 0 ? longest : MIN(timeout_ms, longest);
    }
    if (timeout_ms == 0 && other_fd < 0)
        return false;
    bool naps = nap > 0 && nap <= (uint64_t)MAX(timeout_ms, 0) * 1000000;
    bool watch_server = workers->server.pid && workers->loss.kind == ERROR_NONE;
    struct pollfd watched[] = {{other_fd, POLLIN, 0},
                               {naps ? -1 : board_signal_fd(workers->shared->board), POLLIN, 0},
                               {watch_server ? workers->server.lifeline : -1, POLLIN, 0},
                               {workers->output_fd, 0, 0}};
    if (naps)
        ppoll(watched, COUNT_OF(watched), &(struct timespec){.tv_nsec = (long)nap}, NULL);
    else
        poll(watched, COUNT_OF(watched), timeout_ms);
    if (watched[1].revents)
        board_clear_signal(workers->shared->board);
    if (watched[2].revents)
        fork_server_explain(&workers->server, &workers->loss);
    if (watched[3].revents)
        raise(SIGPIPE);
    return watched[0].revents != 0;
}
