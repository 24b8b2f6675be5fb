/* Reads a run's stage times: what limits it, and what to change. */
#pragma once

#include "engine/engine.h"

typedef struct {
    const char *limit; /* "storage", "decode", "transform" or "consumer" */
    const char *advice;
} Verdict;

Verdict verdict_for(const Dataset *dataset, const StageTotals *totals);
