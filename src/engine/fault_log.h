/* The bad samples that --on-error passed over: the limit on them, and the summary at the end. */
#pragma once

#include "config/settings.h"

enum { FAULT_LOG_MOST_NAMED = 100 };

/* Empty when zeroed. */
typedef struct {
    uint64_t total;
    uint64_t epoch, in_epoch;
    char *named[FAULT_LOG_MOST_NAMED]; /* each once */
    int named_count, printed_count;
    bool has_unnamed;
} FaultLog;

/* Fails when this one is over --max-errors. */
bool fault_log_add(FaultLog *log, const Settings *settings, uint64_t epoch, const Error *fault,
                   Error *error);

/* An endless run has no end to report at, so it names new bad samples after each epoch. */
void fault_log_end_epoch(FaultLog *log, const Settings *settings);

/* Prints the summary, if there were any, and frees the log. */
void fault_log_finish(FaultLog *log, const Settings *settings);
