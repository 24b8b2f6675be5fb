#include "engine/crew/crew.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/crew/fork_server.h"
#include "engine/crew/thread_pool.h"
#include "engine/crew/watchdog.h"
#include "kernel/opencv.h"

struct Crew {
    const Workshop *shop;
    Watchdog *watchdog;
    /* One of these three. */
    Worker *own_worker;
    ThreadPool *pool;
    ForkServer server;
    int output_fd; /* or -1 */
    Error loss;    /* of the server */
};

Crew *crew_start(const Workshop *shop, Error *error) {
    const Settings *settings = shop->pipeline.settings;
    Crew *crew = NEW(Crew);
    crew->shop = shop;
    crew->output_fd = -1;
    opencv_set_threads(0);
    bool ok = true;
    if (workers_are_forked(settings)) {
        ok = fork_server_start(&crew->server, shop, error);
    } else if (settings->workers > 0) {
        crew->pool = thread_pool_start(shop, 0, shop->thread_count, NULL, error);
        ok = crew->pool != NULL;
    } else {
        crew->own_worker = worker_create(shop, 0, NULL);
    }
    if (!ok) {
        free(crew);
        return NULL;
    }
    crew->watchdog = watchdog_create(shop);
    return crew;
}

bool crew_stop(Crew *crew) {
    if (!crew)
        return true;
    watchdog_destroy(crew->watchdog);
    worker_destroy(crew->own_worker);
    fork_server_stop(&crew->server);
    bool all_ended = !crew->pool || thread_pool_stop(crew->pool);
    free(crew);
    return all_ended;
}

bool crew_attend(Crew *crew, Error *error) {
    if (crew->loss.kind != ERROR_NONE) {
        *error = crew->loss;
        return false;
    }
    if (!crew->own_worker)
        return watchdog_check(crew->watchdog, error);
    watchdog_arm(crew->watchdog);
    worker_step(crew->own_worker);
    watchdog_disarm(crew->watchdog);
    return true;
}

void crew_watch_output(Crew *crew, int fd) {
    crew->output_fd = fd;
}

bool crew_wait(Crew *crew, bool has_work, int other_fd, int timeout_ms, uint64_t nap) {
    if (has_work) {
        int longest = crew->own_worker ? 0 : watchdog_interval_ms(crew->watchdog);
        timeout_ms = timeout_ms < 0 ? longest : MIN(timeout_ms, longest);
    }
    if (timeout_ms == 0 && other_fd < 0)
        return false;
    bool naps = nap > 0 && nap <= (uint64_t)MAX(timeout_ms, 0) * 1000000;
    bool watch_server = crew->server.pid && crew->loss.kind == ERROR_NONE;
    struct pollfd watched[] = {{other_fd, POLLIN, 0},
                               {naps ? -1 : board_signal_fd(crew->shop->board), POLLIN, 0},
                               {watch_server ? crew->server.lifeline : -1, POLLIN, 0},
                               {crew->output_fd, 0, 0}};
    if (naps)
        ppoll(watched, COUNT_OF(watched), &(struct timespec){.tv_nsec = (long)nap}, NULL);
    else
        poll(watched, COUNT_OF(watched), timeout_ms);
    if (watched[1].revents)
        board_clear_signal(crew->shop->board);
    if (watched[2].revents)
        fork_server_explain(&crew->server, &crew->loss);
    if (watched[3].revents)
        raise(SIGPIPE);
    return watched[0].revents != 0;
}
