/* Time for measurements and deadlines. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline uint64_t clock_nanoseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Monotonic nanoseconds, comparable between processes. */
static inline uint64_t clock_now(void) {
    return clock_nanoseconds(CLOCK_MONOTONIC);
}

/* Nanoseconds since 1970, which go on through a suspension and a restart. */
static inline uint64_t clock_wall(void) {
    return clock_nanoseconds(CLOCK_REALTIME);
}

static inline double clock_seconds_since(uint64_t start) {
    return (double)(clock_now() - start) * 1e-9;
}
