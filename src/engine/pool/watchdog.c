#include "engine/pool/watchdog.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "engine/own_signals.h"

enum { NAMES_SIZE = 64 * 1024 };

typedef struct {
    uint64_t rows_begun;
    double seconds; /* watched since that last changed */
} Watch;

struct Watchdog {
    const SharedState *shared;
    uint64_t interval, last_check; /* nanoseconds */
    bool has_timer;
    timer_t timer;
    Arena names;
    Watch all;
    Watch threads[];
};

static void check_on_signal(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    Error error;
    if (info->si_code != SI_TIMER || watchdog_check(info->si_value.sival_ptr, &error))
        return;
    notice("%s", error.message);
    _exit(1);
}

Watchdog *watchdog_create(const SharedState *shared) {
    const Settings *settings = shared->dataset->settings;
    Watchdog *watchdog = must_calloc(1, sizeof *watchdog + shared->thread_count * sizeof(Watch));
    watchdog->shared = shared;
    watchdog->interval = (uint64_t)(CLAMP(settings->workers.timeout / 8, 0.001, 0.1) * 1e9);
    watchdog->last_check = clock_now();
    if (settings->workers.count == 0 && !shared->dataset->host) {
        arena_alloc(&watchdog->names, NAMES_SIZE); /* so that the handler needs no malloc */
        struct sigaction action = {.sa_sigaction = check_on_signal,
                                   .sa_flags = SA_SIGINFO | SA_RESTART};
        struct sigevent event = {.sigev_notify = SIGEV_SIGNAL,
                                 .sigev_signo = SIGNAL_WATCHDOG,
                                 .sigev_value.sival_ptr = watchdog};
        watchdog->has_timer = sigaction(SIGNAL_WATCHDOG, &action, NULL) == 0 &&
                              timer_create(CLOCK_MONOTONIC, &event, &watchdog->timer) == 0;
    }
    return watchdog;
}

void watchdog_destroy(Watchdog *watchdog) {
    if (!watchdog)
        return;
    if (watchdog->has_timer)
        timer_delete(watchdog->timer);
    arena_free(&watchdog->names);
    free(watchdog);
}

int watchdog_interval_ms(const Watchdog *watchdog) {
    return (int)DIVIDE_UP(watchdog->interval, 1000000);
}

static double watch(Watch *watched, uint64_t rows_begun, bool is_busy, double seconds) {
    bool is_still = is_busy && rows_begun == watched->rows_begun;
    *watched = (Watch){rows_begun, is_still ? watched->seconds + seconds : 0};
    return watched->seconds;
}

static bool fail_on_thread(Watchdog *watchdog, const WorkerStatus *status, Error *error) {
    const SharedState *shared = watchdog->shared;
    const Settings *settings = shared->dataset->settings;
    Slot slot = shared_state_slot(shared, status->slot);
    Stage stage = status->stage;
    arena_reset(&watchdog->names);
    return FAIL(error, ERROR_SYSTEM,
                "%s: timeout: stuck for %g s in the %s stage on rank %" PRId64
                "; check the file and its storage, or raise --timeout",
                stage > STAGE_CLAIM
                    ? slot_name_row(&slot, shared->dataset->source, status->row, &watchdog->names)
                    : "a worker",
                settings->workers.timeout, stage_name(stage), settings->order.rank);
}

bool watchdog_check(Watchdog *watchdog, Error *error) {
    const SharedState *shared = watchdog->shared;
    const Settings *settings = shared->dataset->settings;
    uint64_t passed = clock_now() - watchdog->last_check;
    if (passed < watchdog->interval / 2)
        return true;
    watchdog->last_check += passed;
    double seconds = (double)MIN(passed, 2 * watchdog->interval) * 1e-9;
    uint64_t rows_begun = 0;
    bool all_idle = true;
    for (int thread = 0; thread < shared->thread_count; thread++) {
        const WorkerStatus *status = shared_state_status(shared, thread);
        bool is_busy = status->stage != STAGE_IDLE;
        if (watch(&watchdog->threads[thread], status->rows_begun, is_busy, seconds) >
            settings->workers.timeout)
            return fail_on_thread(watchdog, status, error);
        rows_begun += status->rows_begun;
        all_idle &= !is_busy;
    }
    /* Starting workers is not a sample's time, so a tiny timeout gets a floor here. */
    if (watch(&watchdog->all, rows_begun, all_idle, seconds) > MAX(settings->workers.timeout, 2))
        return FAIL(error, ERROR_SYSTEM,
                    "timeout: no worker of rank %" PRId64 " takes any work; they may be stopped",
                    settings->order.rank);
    return true;
}

static void set_timer(Watchdog *watchdog, uint64_t nanoseconds) {
    struct timespec period = {.tv_nsec = (long)nanoseconds};
    if (watchdog->has_timer)
        timer_settime(watchdog->timer, 0, &(struct itimerspec){period, period}, NULL);
}

void watchdog_arm(Watchdog *watchdog) {
    set_timer(watchdog, watchdog->interval);
}

void watchdog_disarm(Watchdog *watchdog) {
    set_timer(watchdog, 0);
}
