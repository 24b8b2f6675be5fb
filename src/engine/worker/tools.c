#include "engine/worker/tools.h"

#include "base/clock.h"

void tools_init(Tools *tools, const Workshop *shop, int thread) {
    const Settings *settings = shop->pipeline.settings;
    int sharers =
        workers_are_forked(settings) ? (int)settings->mp_worker_nthreads : shop->thread_count;
    *tools = (Tools){.shop = shop,
                     .reader = reader_create(settings, sharers),
                     .decoder = decoder_create(&shop->pipeline.decoding),
                     .meter = {.status = workshop_status(shop, thread),
                               .thread = thread,
                               .trace_fd = shop->trace_fd,
                               .stage_start = clock_now()}};
    if (shop->layout.mask)
        tools->mask_decoder = decoder_create(&shop->pipeline.mask_decoding);
    if (settings->plugins.count)
        core_hold_openmp();
}

void tools_free(Tools *tools) {
    if (tools->core)
        cpu_core_destroy(tools->core);
    if (tools->mask_decoder)
        decoder_destroy(tools->mask_decoder);
    decoder_destroy(tools->decoder);
    reader_destroy(tools->reader);
    arena_free(&tools->scratch);
    buffer_free(&tools->meter.events);
}

bool tools_run_core(Tools *tools, const CoreJob *job, const uint8_t *input, void *output, int row,
                    Error *error) {
    meter_enter(&tools->meter, STAGE_CORE);
    if (!tools->core)
        tools->core = cpu_core_create(tools->shop->pipeline.settings->simd);
    return cpu_core_run(tools->core, job, input, output, row, 1, error);
}
