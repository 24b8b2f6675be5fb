#include "engine/fault_log.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

/* A bad sample, or an epoch's end. */
typedef struct {
    uint64_t batch;
    bool is_epoch_end;
    PassedFault fault;
} Event;

static bool check_limit(FaultLog *log, const PassedFault *fault, Error *error) {
    int64_t most = log->settings->workers.max_errors;
    log->in_epoch = (fault->epoch == log->epoch ? log->in_epoch : 0) + 1;
    log->epoch = fault->epoch;
    return most < 0 || log->in_epoch <= (uint64_t)most ||
           FAIL(error, ERROR_DATA,
                "%s; that is more than %" PRId64 " bad samples in epoch %" PRIu64
                ": stoker check lists them, and --max-errors allows more",
                fault->error.message, most, fault->epoch);
}

bool fault_log_deliver(FaultLog *log, Bytes faults, bool ends_epoch, Error *error) {
    const PassedFault *list = (const PassedFault *)faults.data;
    for (size_t i = 0; i < faults.size / sizeof *list; i++) {
        if (!check_limit(log, &list[i], error))
            return false;
        buffer_append(&log->untaken, &(Event){log->delivered, .fault = list[i]}, sizeof(Event));
    }
    if (ends_epoch)
        buffer_append(&log->untaken, &(Event){log->delivered, .is_epoch_end = true}, sizeof(Event));
    log->delivered++;
    return true;
}

/* A stream's samples have no index, but the message names them. */
static void count_fault(FaultLog *log, const PassedFault *fault) {
    char index[24];
    snprintf(index, sizeof index, "%" PRId64, fault->index);
    size_t number = name_table_add(&log->different,
                                   bytes_of_text(fault->index < 0 ? fault->error.message : index));
    if (number < FAULT_LOG_MOST_NAMED && !log->named[number])
        log->named[number] = must_strdup(fault->error.message);
    log->total++;
}

static bool has_new_names(const FaultLog *log) {
    return log->printed_count < MIN(log->different.count, FAULT_LOG_MOST_NAMED);
}

static void print_summary(FaultLog *log) {
    char different[48] = "";
    if (log->different.count < log->total)
        snprintf(different, sizeof different, " (%zu different)", log->different.count);
    bool lists = has_new_names(log);
    notice("%s %" PRIu64 " bad sample%s%s%s%s",
           log->settings->workers.on_error == ON_ERROR_SKIP ? "skipped" : "replaced", log->total,
           log->total == 1 ? "" : "s", lists ? "" : " in all", different, lists ? ":" : "");
    while (has_new_names(log))
        notice("  %s", log->named[log->printed_count++]);
    if (log->different.count > FAULT_LOG_MOST_NAMED)
        notice("  and others; stoker check lists them all");
}

void fault_log_take(FaultLog *log, uint64_t requested) {
    const Event *events = (const Event *)log->untaken.data;
    size_t count = log->untaken.size / sizeof *events;
    size_t taken = 0;
    for (; taken < count && events[taken].batch < MIN(requested, log->delivered); taken++) {
        if (!events[taken].is_epoch_end)
            count_fault(log, &events[taken].fault);
        else if (log->settings->order.epochs == 0 && has_new_names(log))
            print_summary(log);
    }
    log->untaken.size -= taken * sizeof *events;
    if (taken)
        memmove(log->untaken.data, events + taken, log->untaken.size);
}

void fault_log_seek(FaultLog *log) {
    log->in_epoch = log->delivered = log->untaken.size = 0;
}

void fault_log_finish(FaultLog *log) {
    if (log->total)
        print_summary(log);
    for (size_t i = 0; i < FAULT_LOG_MOST_NAMED; i++)
        free(log->named[i]);
    name_table_free(&log->different);
    buffer_free(&log->untaken);
}
