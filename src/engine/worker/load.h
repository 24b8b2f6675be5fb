/* PHASE_LOAD: reads one sample, transforms it, and writes every field of its row; or does a task's
 * work on it. */
#pragma once

#include "engine/worker/context.h"
#include "sample/read.h"

/* Idle when zeroed, and reusable. */
typedef struct {
    const Datum *cached; /* in place of the read */
    SampleRead read;
} RowLoad;

/* Starts the reads. Each start needs one finish or one cancel. */
void load_start(RowLoad *load, WorkerContext *context, const Slot *slot, const Row *row);
/* Errors give the cause alone. */
bool load_finish(RowLoad *load, WorkerContext *context, const Slot *slot, uint32_t row,
                 Error *error);
void load_cancel(RowLoad *load, WorkerContext *context);
