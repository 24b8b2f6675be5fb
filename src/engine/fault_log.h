/* The bad samples that --on-error passed over: the limit on them, and the summary at the end.
 *
 * Batches are delivered before the consumer asks for them, and it may never do so. The limit
 * applies on delivery, but the summary counts only the batches that were taken. */
#pragma once

#include "base/name_table.h"
#include "config/settings.h"

typedef struct {
    uint64_t epoch;
    int64_t index; /* -1 in a stream */
    Error error;
} PassedFault;

enum { FAULT_LOG_MOST_NAMED = 100 };

/* Set `settings`, and zero the rest. */
typedef struct {
    const Settings *settings;
    uint64_t epoch, in_epoch;
    uint64_t delivered; /* batches since the last seek */
    Buffer untaken;     /* what those hold that the consumer has yet to take */
    uint64_t total;
    NameTable different;
    char *named[FAULT_LOG_MOST_NAMED]; /* the first of those */
    size_t printed_count;
} FaultLog;

/* Notes the next batch and its PassedFaults. Fails when one is over --max-errors. */
bool fault_log_deliver(FaultLog *log, Bytes faults, bool ends_epoch, Error *error);

/* Counts the first `requested` batches since the last seek, as far as they are delivered. An
 * endless run has no end to report at, so it names new bad samples after each epoch. */
void fault_log_take(FaultLog *log, uint64_t requested);

/* Forgets the batches that were not taken. */
void fault_log_seek(FaultLog *log);

/* Prints the summary, if there were any, and frees the log. */
void fault_log_finish(FaultLog *log);
