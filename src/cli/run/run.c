/* stoker run: writes every batch as a frame, and then the end frame. */
#include <unistd.h>

#include "cli/commands.h"
#include "cli/link/local_loader.h"
#include "cli/progress.h"
#include "cli/run/frame_sink.h"
#include "engine/describe.h"

/* Rows still to come, counted from `first`; 0 if that is unknown. Short batches make it a guess. */
static uint64_t rows_ahead(const Settings *settings, const Engine *engine,
                           const stoker_batch *first) {
    int64_t batches = engine_epoch_batches(engine, first->epoch);
    if (batches < 0 || settings->order.epochs == 0)
        return 0;
    return ((settings->order.epochs - first->epoch) * batches -
            MIN(first->number, (uint64_t)batches)) *
           first->rows;
}

static bool write_batches(stoker_loader *loader, const Engine *engine, FrameSink *sink,
                          Error *error) {
    Progress progress = progress_start(sink->settings, 0);
    stoker_batch *batch;
    bool ok;
    while ((ok = local_loader_next(loader, &batch, error)) && batch) {
        if (progress.done == 0)
            progress.total = rows_ahead(sink->settings, engine, batch);
        ok = frame_sink_write(sink, batch, error);
        progress_add(&progress, batch->rows);
        stoker_batch_release(batch);
        if (!ok)
            break;
    }
    progress_clear(&progress);
    return ok && frame_sink_write(sink, NULL, error);
}

bool command_run(const Settings *settings, Error *error) {
    FrameSink sink;
    Engine *engine;
    if (!frame_sink_open(&sink, settings, error))
        return false;
    stoker_loader *loader = local_loader_open(settings, true, &engine, error);
    if (!loader)
        return false;
    if (!settings->command.output)
        engine_watch_output(engine, STDOUT_FILENO);
    describe_string_roles(engine_dataset(engine), &sink.frame.roles);
    bool ok = write_batches(loader, engine, &sink, error);
    stoker_close(loader);
    frame_sink_close(&sink);
    return ok;
}
