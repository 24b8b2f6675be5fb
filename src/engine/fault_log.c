#include "engine/fault_log.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"

static void remember(FaultLog *log, const char *message) {
    for (int i = 0; i < log->named_count; i++) {
        if (strcmp(log->named[i], message) == 0)
            return;
    }
    if (log->named_count < FAULT_LOG_MOST_NAMED)
        log->named[log->named_count++] = must_strdup(message);
    else
        log->has_unnamed = true;
}

bool fault_log_add(FaultLog *log, const Settings *settings, uint64_t epoch, const Error *fault,
                   Error *error) {
    log->in_epoch = (epoch == log->epoch ? log->in_epoch : 0) + 1;
    log->epoch = epoch;
    if (settings->max_errors >= 0 && log->in_epoch > (uint64_t)settings->max_errors)
        return FAIL(error, ERROR_DATA,
                    "%s; that is more than %" PRId64 " bad samples in epoch %" PRIu64
                    ": stoker check lists them, and --max-errors allows more",
                    fault->message, settings->max_errors, epoch);
    log->total++;
    remember(log, fault->message);
    return true;
}

static void print_summary(FaultLog *log, const Settings *settings) {
    notice("%s %" PRIu64 " bad sample%s%s",
           settings->on_error == ON_ERROR_SKIP ? "skipped" : "replaced", log->total,
           log->total == 1 ? "" : "s", log->printed_count < log->named_count ? ":" : " in all");
    while (log->printed_count < log->named_count)
        notice("  %s", log->named[log->printed_count++]);
    if (log->has_unnamed)
        notice("  and others; stoker check lists them all");
}

void fault_log_end_epoch(FaultLog *log, const Settings *settings) {
    if (settings->epochs == 0 && log->printed_count < log->named_count)
        print_summary(log, settings);
}

void fault_log_finish(FaultLog *log, const Settings *settings) {
    if (log->total)
        print_summary(log, settings);
    for (int i = 0; i < log->named_count; i++)
        free(log->named[i]);
}
