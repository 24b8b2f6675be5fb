/* A worker thread's account of what it is doing, which the engine reads for the timeout and for
 * `stoker bench`, and the fork server to learn what a dead worker was on. */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>

#include "base/buffer.h"
#include "base/bytes.h"
#include "engine/stages.h"
#include "ring/board.h"

/* In shared memory. Only its worker writes it, while that lives. */
typedef struct {
    alignas(64) _Atomic Stage stage;
    _Atomic uint32_t slot, row;
    _Atomic uint64_t rows_begun;
    _Atomic uint64_t nanoseconds[STAGE_COUNT];
} WorkerStatus;

typedef struct {
    WorkerStatus *status;
    int thread;
    int trace_fd; /* or -1 */
    uint64_t stage_start;
    Buffer events;
} Meter;

void meter_begin_row(Meter *meter, RowRef row);
/* Ends the current stage and begins another. */
void meter_enter(Meter *meter, Stage stage);
/* Books the first `nanoseconds` of the current stage under `stage`. */
void meter_reassign(Meter *meter, Stage stage, uint64_t nanoseconds);
void meter_flush(Meter *meter);
