/* PHASE_LOAD: reads one sample, transforms it, and writes every field of its row; or does a task's
 * work on it. */
#pragma once

#include "engine/worker/partners.h"

/* Idle when zeroed, and reusable. */
typedef struct {
    SampleLoad sample;
    PartnerLoads partners;
} RowLoad;

/* Starts the reads, also of that many partners. Each start needs one finish or one cancel. */
void load_start(RowLoad *load, WorkerContext *context, const Slot *slot, uint32_t row,
                int partners);
/* Errors give the cause alone. */
bool load_finish(RowLoad *load, WorkerContext *context, const Slot *slot, uint32_t row,
                 Error *error);
void load_cancel(RowLoad *load, WorkerContext *context);
void load_free(RowLoad *load);
