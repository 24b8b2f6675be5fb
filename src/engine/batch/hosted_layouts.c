#include "engine/batch/hosted_layouts.h"

#include <inttypes.h>

#include "base/memory.h"
#include "engine/describe.h"

static void write_notes(SharedState *shared, const Feed *feed) {
    const Settings *settings = shared->dataset->settings;
    const WorkerSettings *workers = &settings->workers;
    Buffer *notes = &shared->host_notes;
    buffer_format(notes,
                  "{\"is_forked\": %d, \"threads_each\": %" PRId64 ", \"opencv_threads\": %" PRId64
                  ", \"fails_on_error\": %d, \"dtype\": %d, \"channels_last\": %d, \"batchify\": %d"
                  ", \"run\": ",
                  workers_are_forked(settings), workers->mp_worker_nthreads,
                  workers->mp_opencv_num_threads, workers->on_error == ON_ERROR_FAIL,
                  settings->transform.dtype, settings->transform.layout == LAYOUT_NHWC,
                  settings->transform.batchify);
    describe_run(shared->dataset, shared->sample_layout ?: &shared->layout, feed, notes);
    buffer_append(notes, "}", sizeof "}");
}

static bool plan_sample(SharedState *shared, Error *error) {
    shared->sample_layout = NEW(SlotLayout);
    if (!layout_plan(shared->sample_layout, shared->dataset, 1, false, error))
        return false;
    return !shared->sample_layout->mixes ||
           FAIL(error, ERROR_USAGE,
                "MixUp and CutMix work on batches, but Python code gets each sample after them; "
                "apply them in collate_fn, or in the loop");
}

bool hosted_layouts_plan(SharedState *shared, const Feed *feed, bool device_finishes,
                         Error *error) {
    const Dataset *dataset = shared->dataset;
    bool ok;
    if (dataset->host->makes_batches) {
        layout_plan_hosted(&shared->layout, dataset, feed_most_rows(feed));
        ok = dataset_is_hosts(dataset) || plan_sample(shared, error);
    } else {
        ok = layout_plan(&shared->layout, dataset, feed_most_rows(feed), device_finishes, error);
    }
    if (ok)
        write_notes(shared, feed);
    return ok;
}
