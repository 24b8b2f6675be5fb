/* How long to wait for another process or machine. */
#pragma once

#include <stdbool.h>

typedef struct {
    double seconds;             /* without a byte; 0 for no limit */
    const _Atomic bool *cancel; /* optional */
    struct Network *network;    /* optional: what a run's requests to servers share */
} Timeout;
