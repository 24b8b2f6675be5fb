#include "cli/sweeping.h"

#include <inttypes.h>

typedef struct {
    Sweep inner;
    Progress *progress;
} Counted;

static bool work(void *context, const SweepItem *item, Buffer *result, Error *error) {
    const Sweep *inner = &((const Counted *)context)->inner;
    return inner->work(inner->context, item, result, error);
}

static bool collect(void *context, uint64_t position, Bytes result, const Error *fault,
                    Error *error) {
    const Counted *counted = context;
    progress_add(counted->progress, 1);
    return counted->inner.collect(counted->inner.context, position, result, fault, error);
}

bool sweep_with_progress(const Pipeline *pipeline, Sweep sweep, Progress *progress, Error *error) {
    *progress = progress_start(pipeline->settings, sweep_length(pipeline, &sweep));
    Counted counted = {sweep, progress};
    bool ok = sweep_run(
        pipeline, &(Sweep){work, collect, &counted, sweep.order, sweep.shuffles_stream}, error);
    progress_clear(progress);
    return ok;
}

bool skip_bad_sample(const Settings *settings, const Error *fault, Progress *progress,
                     uint64_t *skipped, Error *error) {
    if (settings->on_error == ON_ERROR_FAIL)
        return FAIL(error, ERROR_DATA, "%s; --on-error skip leaves such samples out",
                    fault->message);
    if (settings->max_errors >= 0 && *skipped == (uint64_t)settings->max_errors)
        return FAIL(error, ERROR_DATA, "%s; that is more bad samples than --max-errors %" PRId64,
                    fault->message, settings->max_errors);
    ++*skipped;
    progress_clear(progress);
    notice("skipped %s", fault->message);
    return true;
}

void tell_that_all_are_read(const Settings *settings, const char *command) {
    static const char *const CHOOSERS[] = {"sampler", "batch-sampler", "epoch-size"};
    for (size_t i = 0; i < COUNT_OF(CHOOSERS); i++) {
        if (settings_given(settings, CHOOSERS[i]))
            notice("%s reads every sample, whatever --%s says", command, CHOOSERS[i]);
    }
}
