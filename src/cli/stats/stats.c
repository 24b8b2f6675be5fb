/* stoker stats: each channel's mean and deviation, the spread of sizes, and the class counts. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/stats/report.h"
#include "core/core.h"
#include "engine/sweep.h"

/* What a worker learns of a sample. Its classes follow, as int64_t. */
typedef struct {
    int64_t width, height;
    ChannelTotals totals;
} Findings;

typedef struct {
    const Pipeline *pipeline;
    CpuCore **cores; /* one a thread */
    Progress progress;
    Survey survey;
} Stats;

typedef struct {
    const PlanInfo *plan;
    Arena *arena;
    Image first;
} Views;

static void *place_view(void *context, int view, int width, int height, Error *error) {
    (void)error;
    Views *views = context;
    Image image = image_alloc(views->arena, width, height, views->plan->views[view].channels);
    if (view == 0)
        views->first = image;
    return image.pixels;
}

static bool measure_image(const Stats *stats, const SweepItem *item, Findings *findings,
                          Error *error) {
    const Pipeline *pipeline = stats->pipeline;
    if (!sweep_open_image(item, error))
        return false;
    findings->width = decoder_facts(item->decoder)->width;
    findings->height = decoder_facts(item->decoder)->height;
    Random epoch = random_for(pipeline->settings->seed, RANDOM_SAMPLE, 0);
    Views views = {.plan = plan_info(pipeline->plan), .arena = item->arena};
    PlanInput input = {.decoder = item->decoder,
                       .random = random_branch(epoch, item->position),
                       .place_view = place_view,
                       .context = &views};
    PlanOutput output;
    return plan_run(pipeline->plan, &input, item->arena, &output, error) &&
           cpu_core_total(stats->cores[item->thread], &views.first, &findings->totals, error);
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
    return true;
}

static bool pass_over(Stats *stats, const Error *fault, Error *error) {
    const Settings *settings = stats->pipeline->settings;
    if (settings->on_error == ON_ERROR_FAIL)
        return FAIL(error, ERROR_DATA, "%s; --on-error skip leaves such samples out",
                    fault->message);
    if (stats->survey.skipped++ == (uint64_t)settings->max_errors)
        return FAIL(error, ERROR_DATA, "%s; that is more bad samples than --max-errors %" PRId64,
                    fault->message, settings->max_errors);
    progress_clear(&stats->progress);
    notice("skipped %s", fault->message);
    return true;
}

static bool collect_sample(void *context, uint64_t position, Bytes result, const Error *fault,
                           Error *error) {
    (void)position;
    Stats *stats = context;
    Survey *survey = &stats->survey;
    progress_add(&stats->progress, 1);
    if (fault)
        return pass_over(stats, fault, error);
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
    const Pipeline *pipeline = stats->pipeline;
    const Settings *settings = pipeline->settings;
    int threads = sweep_threads(settings);
    stats->survey.source = source_info(pipeline->source);
    stats->survey.view = &plan_info(pipeline->plan)->views[0];
    stats->cores = must_calloc(threads, sizeof(CpuCore *));
    for (int i = 0; i < threads; i++)
        stats->cores[i] = cpu_core_create(settings->simd);
    stats->progress = progress_start(settings, stats->survey.source->count);

    bool ok = sweep_run(pipeline, &(Sweep){measure_sample, collect_sample, stats}, error);

    progress_clear(&stats->progress);
    for (int i = 0; i < threads; i++)
        cpu_core_destroy(stats->cores[i]);
    free(stats->cores);
    return ok && (stats->survey.samples > 0 ||
                  FAIL(error, ERROR_DATA, "%s: no sample could be read; see stoker check",
                       settings->sources.items[0]));
}

bool command_stats(const Settings *settings, Error *error) {
    Settings interleaved = *settings;
    interleaved.layout = LAYOUT_NHWC;
    Pipeline pipeline;
    Stats stats = {.pipeline = &pipeline};
    bool ok = pipeline_open(&pipeline, &interleaved, true, error) && survey_source(&stats, error) &&
              survey_print(&stats.survey, settings->json, error);
    buffer_free(&stats.survey.widths);
    buffer_free(&stats.survey.heights);
    buffer_free(&stats.survey.classes);
    pipeline_close(&pipeline);
    return ok;
}
