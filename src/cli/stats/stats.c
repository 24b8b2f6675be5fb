/* stoker stats: each channel's mean and deviation, the spread of sizes, and the class counts. */
#include <stdlib.h>

#include "base/memory.h"
#include "cli/commands.h"
#include "cli/stats/report.h"
#include "cli/sweeping.h"
#include "core/core.h"

/* What a worker learns of a sample. Its classes follow, as int64_t. */
typedef struct {
    int64_t width, height;
    ChannelTotals totals;
} Findings;

typedef struct {
    const Dataset *dataset;
    Order *order;    /* NULL for all samples */
    CpuCore **cores; /* one a thread */
    Progress progress;
    Survey survey;
} Stats;

static bool measure_image(const Stats *stats, const SweepItem *item, Findings *findings,
                          Error *error) {
    const Dataset *dataset = stats->dataset;
    if (!sweep_open_image(item, error))
        return false;
    findings->width = decoder_facts(item->decoder)->width;
    findings->height = decoder_facts(item->decoder)->height;
    Transformed result;
    return sweep_transform(dataset, item, NULL, 0, &result, error) &&
           cpu_core_total(stats->cores[item->thread], &result.first_view, &findings->totals, error);
}

static bool measure_sample(void *context, const SweepItem *item, Buffer *result, Error *error) {
    const Stats *stats = context;
    const SourceInfo *source = stats->survey.source;
    const Sample *sample = item->sample;
    Findings findings = {0};
    if (source->payload != PAYLOAD_ARRAY && !measure_image(stats, item, &findings, error))
        return false;
    buffer_append(result, &findings, sizeof findings);
    if (source->label_kind == LABEL_CLASS)
        buffer_append(result, &sample->label, sizeof(int64_t));
    else
        for (size_t i = 0; i < sample->box_count; i++)
            buffer_append(result, &sample->boxes[i].label, sizeof(int64_t));
    for (int64_t tag = 0; source->is_multi_hot && tag < source->label_width; tag++) {
        if (sample->labels[tag] > 0)
            buffer_append(result, &tag, sizeof tag);
    }
    return true;
}

static bool collect_sample(void *context, uint64_t position, Bytes result, const Error *fault,
                           Error *error) {
    (void)position;
    Stats *stats = context;
    Survey *survey = &stats->survey;
    if (fault)
        return skip_bad_sample(stats->dataset->settings, fault, &stats->progress, &survey->skipped,
                               error);
    Findings findings;
    memcpy(&findings, result.data, sizeof findings);
    survey->samples++;
    survey->pixels += findings.totals.pixels;
    for (int channel = 0; channel < 3; channel++) {
        survey->sums[channel] += findings.totals.sums[channel];
        survey->squares[channel] += findings.totals.squares[channel];
    }
    buffer_append(&survey->widths, &findings.width, sizeof(int64_t));
    buffer_append(&survey->heights, &findings.height, sizeof(int64_t));
    buffer_append(&survey->classes, result.data + sizeof findings, result.size - sizeof findings);
    return true;
}

static bool survey_source(Stats *stats, Error *error) {
    const Dataset *dataset = stats->dataset;
    const Settings *settings = dataset->settings;
    int threads = sweep_threads(settings);
    stats->survey.source = source_info(dataset->source);
    stats->survey.view = &plan_info(dataset->plan)->views[0];
    stats->cores = must_calloc(threads, sizeof(CpuCore *));
    for (int i = 0; i < threads; i++)
        stats->cores[i] = cpu_core_create(settings->workers.simd);
    bool ok = sweep_with_progress(
        dataset, (Sweep){measure_sample, collect_sample, stats, .order = stats->order},
        &stats->progress, error);
    for (int i = 0; i < threads; i++)
        cpu_core_destroy(stats->cores[i]);
    free(stats->cores);
    return ok && (stats->survey.samples > 0 ||
                  FAIL(error, ERROR_DATA, "%s: no sample could be read; see stoker check",
                       settings->source.names.items[0]));
}

bool command_stats(const Settings *settings, Error *error) {
    Settings interleaved = *settings;
    interleaved.transform.layout = LAYOUT_NHWC;
    Dataset dataset;
    Stats stats = {.dataset = &dataset};
    bool ok = dataset_open(&dataset, &interleaved, true, error) &&
              open_chosen_part(&dataset, "stats", &stats.order, error) &&
              survey_source(&stats, error);
    if (ok)
        survey_print(&stats.survey, settings->command.json);
    buffer_free(&stats.survey.widths);
    buffer_free(&stats.survey.heights);
    buffer_free(&stats.survey.classes);
    order_close(stats.order);
    dataset_close(&dataset);
    return ok;
}
