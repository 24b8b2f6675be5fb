#include "cli/tasks.h"

#include <inttypes.h>

#include "config/options.h"
#include "engine/task_run.h"

typedef struct {
    Task inner;
    Progress *progress;
} CountedTask;

static bool collect(void *context, uint64_t position, Bytes result, const Error *fault,
                    Error *error) {
    const CountedTask *counted = context;
    progress_add(counted->progress, 1);
    return counted->inner.collect(counted->inner.context, position, result, fault, error);
}

bool task_run_with_progress(Dataset *dataset, Task task, Progress *progress, Error *error) {
    *progress = progress_start(dataset->settings, task_length(dataset, &task));
    CountedTask counted = {task, progress};
    task.collect = collect;
    task.context = &counted;
    bool ok = task_run(dataset, &task, error);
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
    const Settings *settings = dataset->settings;
    OrderSettings once = settings->order;
    once.shuffle = false;
    once.repeats = 1;
    once.weights = NULL;
    const SourceInfo *source = source_info(dataset->source);
    const char *chooser = once.batch_sampler ? "batch-sampler" : "sampler";
    *order = NULL;
    if (!source->is_stream && !(*order = order_open(&once, dataset->source, error)))
        return false;
    if (*order && index_list_length(order_list(*order))) {
        if (!settings->command.quiet)
            notice("%s reads the %" PRIu64 " of %" PRIu64 " samples that --%s chooses", command,
                   order_length(*order), source->count, chooser);
        return true;
    }
    order_close(*order);
    *order = NULL;
    const char *idle = settings_given(settings, chooser)     ? chooser
                       : settings_given(settings, "weights") ? "weights"
                                                             : "epoch-size";
    if (settings_given(settings, idle))
        notice("%s reads every sample, whatever --%s says", command, idle);
    return true;
}
