#include "engine/worker/context.h"

#include "base/clock.h"

void worker_context_init(WorkerContext *context, const SharedState *shared, int thread) {
    const Settings *settings = shared->dataset->settings;
    int sharers = workers_are_forked(settings) ? (int)settings->workers.mp_worker_nthreads
                                               : shared->thread_count;
    *context = (WorkerContext){
        .shared = shared,
        .reader = reader_create(settings->workers.io, settings->workers.timeout, sharers),
        .meter = {.status = shared_state_status(shared, thread),
                  .thread = thread,
                  .trace_fd = shared->trace_fd,
                  .stage_start = clock_now()}};
    reader_use_network(context->reader, settings->source.network);
    decoders_init(&context->decoders, &shared->dataset->schema);
    if (shared->task && shared->task->start_thread)
        context->task_state = shared->task->start_thread(shared->dataset);
    if (settings->transform.plugins.count)
        core_hold_openmp();
}

void worker_context_free(WorkerContext *context) {
    if (context->core)
        cpu_core_destroy(context->core);
    if (context->task_state)
        context->shared->task->stop_thread(context->task_state);
    buffer_free(&context->task_result);
    decoders_free(&context->decoders);
    reader_destroy(context->reader);
    arena_free(&context->scratch);
    buffer_free(&context->meter.events);
}

bool worker_context_run_core(WorkerContext *context, const CoreJob *job, const uint8_t *input,
                             void *output, int row, Error *error) {
    meter_enter(&context->meter, STAGE_CORE);
    if (!context->core)
        context->core = cpu_core_create(context->shared->dataset->settings->workers.simd);
    return cpu_core_run(context->core, job, input, output, row, 1, error);
}
