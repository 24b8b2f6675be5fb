/* Time for measurements and deadlines. */
#pragma once

#include <stdint.h>
#include <time.h>

/* Monotonic nanoseconds, comparable between processes. */
static inline uint64_t clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline double clock_seconds_since(uint64_t start) {
    return (double)(clock_now() - start) * 1e-9;
}
