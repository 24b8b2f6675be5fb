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

bool sweep_with_progress(const Dataset *dataset, Sweep sweep, Progress *progress, Error *error) {
    *progress = progress_start(dataset->settings, sweep_length(dataset, &sweep));
    Counted counted = {sweep, progress};
    bool ok = sweep_run(
        dataset, &(Sweep){work, collect, &counted, sweep.order, sweep.shuffles_stream}, error);
    progress_clear(progress);
    return ok;
}

bool skip_bad_sample(const Settings *settings, const Error *fault, Progress *progress,
                     uint64_t *skipped, Error *error) {
    if (settings->workers.on_error == ON_ERROR_FAIL)
        return FAIL(error, ERROR_DATA, "%s; --on-error skip leaves such samples out",
                    fault->message);
    if (settings->workers.max_errors >= 0 && *skipped == (uint64_t)settings->workers.max_errors)
        return FAIL(error, ERROR_DATA, "%s; that is more bad samples than --max-errors %" PRId64,
                    fault->message, settings->workers.max_errors);
    ++*skipped;
    progress_clear(progress);
    notice("skipped %s", fault->message);
    return true;
}

bool open_chosen_part(const Dataset *dataset, const char *command, Order **order, Error *error) {
    Settings once = *dataset->settings;
    once.order.shuffle = false;
    once.order.repeats = 1;
    const SourceInfo *source = source_info(dataset->source);
    const char *chooser = once.order.batch_sampler ? "batch-sampler" : "sampler";
    *order = NULL;
    if (!source->is_stream && !(*order = order_open(&once.order, dataset->source, error)))
        return false;
    if (*order && index_list_length(order_list(*order))) {
        if (!once.command.quiet)
            notice("%s reads the %" PRIu64 " of %" PRIu64 " samples that --%s chooses", command,
                   order_length(*order), source->count, chooser);
        return true;
    }
    order_close(*order);
    *order = NULL;
    if (settings_given(&once, chooser) || settings_given(&once, "epoch-size"))
        notice("%s reads every sample, whatever --%s says", command,
               settings_given(&once, chooser) ? chooser : "epoch-size");
    return true;
}
