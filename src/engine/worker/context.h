/* What one worker thread works with. Made and used on that thread alone. */
#pragma once

#include "core/core.h"
#include "engine/shared_state.h"
#include "io/reader.h"

typedef struct OpenPartners OpenPartners;

typedef struct {
    const SharedState *shared;
    Reader *reader;
    Decoders decoders;
    OpenPartners *partners; /* or NULL */
    CpuCore *core;          /* made on first need */
    Arena scratch;          /* reset for each row */
    Meter meter;
    void *task_state;
    Buffer task_result;
    Error start_failure; /* the host's, which every row then meets */
    Region own_slot;     /* see engine/worker/hosted.h; mapped on first need */
} WorkerContext;

void worker_context_init(WorkerContext *context, const SharedState *shared, int thread);
void worker_context_free(WorkerContext *context);

/* As cpu_core_run, for one row. */
bool worker_context_run_core(WorkerContext *context, const CoreJob *job, const uint8_t *input,
                             void *output, int row, Error *error);
