/* How long to wait for another process or machine. */
#pragma once

#include <stdbool.h>

#include "config/settings.h"

typedef struct {
    double timeout;             /* seconds without a byte; 0 for no limit */
    const _Atomic bool *cancel; /* optional */
} Patience;

static inline Patience patience_of(const Settings *settings) {
    return (Patience){.timeout = settings->timeout};
}
