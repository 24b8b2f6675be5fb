/* stoker bench: takes batches as fast as they come, and reports where the time went. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/report.h"
#include "cli/bench/verdict.h"
#include "cli/commands.h"
#include "cli/link/local_loader.h"
#include "cli/progress.h"
#include "cli/run/frame_sink.h"
#include "source/stream.h"

/* How long it runs unless --epochs says. */
static const double DEFAULT_SECONDS = 3;

typedef struct {
    uint64_t samples, batches;
    double seconds, first_batch_seconds, cpu_seconds;
    StageTotals totals;
    Verdict verdict;
    double copying, finishing, ready; /* batches on the device, added up at each batch */
} Measurement;

static double cpu_seconds_of(int who) {
    struct rusage usage;
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
}

static bool count_in_flight(stoker_loader *loader, Measurement *result, Error *error) {
    DeviceLoad load;
    if (!local_loader_device_load(loader, &load, error))
        return false;
    result->copying += load.copying;
    result->finishing += load.finishing;
    result->ready += load.ready;
    return true;
}

static bool has_device_batches(const Measurement *result) {
    return result->copying + result->finishing + result->ready > 0;
}

/* `sink` is NULL where the batches are just dropped. */
static bool take_batches(stoker_loader *loader, const Engine *engine, FrameSink *sink,
                         uint64_t opened, Measurement *result, Error *error) {
    const Dataset *dataset = engine_dataset(engine);
    bool is_timed = dataset->settings->order.epochs == 0;
    bool runs_once = source_info(dataset->source)->is_stream && !stream_can_repeat(dataset->source);
    Progress progress = progress_start(dataset->settings, 0);
    bool ok = true;
    for (bool is_over = false; ok && !is_over;) {
        stoker_batch *batch;
        ok = local_loader_next(loader, &batch, error);
        if (!batch)
            break;
        ok = count_in_flight(loader, result, error) &&
             (!sink || frame_sink_write(sink, batch, error));
        if (result->batches++ == 0)
            result->first_batch_seconds = clock_seconds_since(opened);
        progress_add(&progress, batch->rows);
        result->seconds = clock_seconds_since(progress.started);
        is_over =
            (is_timed && result->seconds > DEFAULT_SECONDS) || (runs_once && batch->ends_epoch);
        stoker_batch_release(batch);
    }
    progress_clear(&progress);
    result->samples = progress.done;
    result->totals = engine_stage_totals(engine);
    result->verdict = verdict_for(dataset, &result->totals);
    return ok && (!sink || frame_sink_write(sink, NULL, error));
}

static double microseconds_each(uint64_t nanoseconds, uint64_t count) {
    return (double)nanoseconds / 1e3 / (double)count;
}

static void print_json(const Measurement *result) {
    const StageTotals *totals = &result->totals;
    double samples = (double)result->samples, batches = (double)result->batches;
    Report *report = report_new_object();
    report_add_integer(report, "samples", (int64_t)result->samples);
    report_add_integer(report, "batches", (int64_t)result->batches);
    report_add_real(report, "seconds", result->seconds, 6);
    report_add_real(report, "samples_per_second", samples / result->seconds, 1);
    report_add_real(report, "first_batch_ms", result->first_batch_seconds * 1e3, 2);
    report_add_real(report, "cpu_us_per_sample", result->cpu_seconds * 1e6 / samples, 2);
    report_add_real(report, "serial_us_per_batch",
                    microseconds_each(totals->serial_nanoseconds, result->batches), 2);
    report_add_integer(report, "threads", totals->threads);
    Report *stages = report_add(report, "stage_us_per_sample", report_new_object());
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        report_add_real(stages, stage_name(stage),
                        microseconds_each(totals->nanoseconds[stage], result->samples), 2);
    Report *cache = report_add(report, "cache", report_new_object());
    report_add_integer(cache, "bytes", (int64_t)totals->cache_bytes);
    report_add_integer(cache, "seek_point_uses", (int64_t)totals->shortcut_uses.points);
    report_add_integer(cache, "baseline_uses", (int64_t)totals->shortcut_uses.baselines);
    if (has_device_batches(result)) {
        Report *device = report_add(report, "device_batches", report_new_object());
        report_add_real(device, "copying", result->copying / batches, 2);
        report_add_real(device, "finishing", result->finishing / batches, 2);
        report_add_real(device, "ready", result->ready / batches, 2);
    }
    report_add_text(report, "limit", result->verdict.limit);
    report_add_text(report, "advice", result->verdict.advice);
    report_print(report, REPORT_ONE_LINE);
}

static void print_text(const Measurement *result) {
    const StageTotals *totals = &result->totals;
    printf("%.0f samples a second: %" PRIu64 " in %.2f s on %d thread%s\n",
           (double)result->samples / result->seconds, result->samples, result->seconds,
           totals->threads, totals->threads == 1 ? "" : "s");
    printf("first batch after %.0f ms; %.0f us of CPU a sample; %.1f us of serial work a batch\n\n",
           result->first_batch_seconds * 1e3, result->cpu_seconds * 1e6 / (double)result->samples,
           microseconds_each(totals->serial_nanoseconds, result->batches));
    uint64_t all = 1; /* never 0, since it divides */
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        all += totals->nanoseconds[stage];
    printf("stage      us a sample  share\n");
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (totals->nanoseconds[stage])
            printf("%-10s %11.1f  %4.0f%%\n", stage_name(stage),
                   microseconds_each(totals->nanoseconds[stage], result->samples),
                   100.0 * (double)totals->nanoseconds[stage] / (double)all);
    }
    double batches = (double)result->batches;
    if (has_device_batches(result))
        printf("\nbatches on the GPU: %.1f copying, %.1f finishing, %.1f ready\n",
               result->copying / batches, result->finishing / batches, result->ready / batches);
    printf("\nlimited by %s: %s\n", result->verdict.limit, result->verdict.advice);
}

bool command_bench(const Settings *given, Error *error) {
    Settings settings = *given;
    if (!settings_given(given, "epochs"))
        settings.order.epochs = 0;
    uint64_t opened = clock_now();
    FrameSink sink = {0};
    Engine *engine;
    if (settings.command.output && !frame_sink_open(&sink, &settings, error))
        return false;
    stoker_loader *loader =
        local_loader_open(&settings, settings.command.output != NULL, &engine, error);
    if (!loader)
        return false;
    Measurement result = {0};
    bool ok = take_batches(loader, engine, settings.command.output ? &sink : NULL, opened, &result,
                           error);
    stoker_close(loader);
    frame_sink_close(&sink);
    result.cpu_seconds = cpu_seconds_of(RUSAGE_SELF) + cpu_seconds_of(RUSAGE_CHILDREN);
    if (!ok)
        return false;
    if (result.samples == 0)
        return FAIL(error, ERROR_DATA, "there were no samples to measure");
    if (settings.command.json)
        print_json(&result);
    else
        print_text(&result);
    return true;
}
