/* stoker stats: each channel's mean and deviation, the spread of sizes, and the class counts. */
#include <math.h>

#include "cli/commands.h"
#include "cli/stats/report.h"
#include "cli/tasks.h"
#include "codec/samples.h"
#include "core/core.h"
#include "engine/dataset_open.h"

/* What a worker learns of a sample. The Totals of each channel follow, a CountedObject for each
 * object, and its classes as int64_t.
 */
typedef struct {
    int64_t width, height;
    int channels;
    size_t object_count;
} SampleFigures;

typedef struct {
    int64_t label, size; /* an ObjectSize */
} CountedObject;

typedef struct {
    Dataset *dataset;
    Order *order; /* NULL for all samples */
    Progress progress;
    Measurements measured;
} Stats;

static void totals_add(Totals *totals, Totals more) {
    totals->count += more.count;
    totals->sum += more.sum;
    totals->squares += more.squares;
}

static void *start_thread(const Dataset *dataset) {
    return cpu_core_create(dataset->settings->workers.simd);
}

static void stop_thread(void *core) {
    cpu_core_destroy(core);
}

static void total_bands(const Image *image, Totals *totals) {
    size_t bands = image->channels;
    for (int y = 0; y < image->height; y++) {
        const uint8_t *row = image_row(image, y);
        double counts[LIMIT_BANDS] = {0}, sums[LIMIT_BANDS] = {0}, squares[LIMIT_BANDS] = {0};
        for (size_t x = 0; x < (size_t)image->width; x++) {
            for (size_t band = 0; band < bands; band++) {
                double value = sample_value(row, image->dtype, x * bands + band);
                if (!isfinite(value))
                    continue;
                counts[band]++;
                sums[band] += value;
                squares[band] += value * value;
            }
        }
        for (size_t band = 0; band < bands; band++)
            totals_add(&totals[band], (Totals){counts[band], sums[band], squares[band]});
    }
}

static bool measure_image(const TaskItem *item, SampleFigures *findings, Totals *totals,
                          Error *error) {
    if (!decoders_open(item->decoders, item->data, (Bytes){0}, error))
        return false;
    const ImageFacts *facts = decoder_facts(item->decoders->items[IMAGE_FIELD]);
    findings->width = facts->width;
    findings->height = facts->height;
    if (!task_transform(item, error))
        return false;
    const Image *image = &item->data[IMAGE_FIELD].pixels;
    findings->channels = image->channels;
    memset(totals, 0, image->channels * sizeof *totals);
    if (!image_is_photo(image)) {
        total_bands(image, totals);
        return true;
    }
    ChannelTotals exact = {0};
    bool ok = cpu_core_total(item->state, image, &exact, error);
    for (int i = 0; i < image->channels; i++)
        totals[i] = (Totals){exact.pixels, exact.sums[i], exact.squares[i]};
    return ok;
}

/* As COCO's evaluation goes: by the stored area where there is one, in the image as it is stored.
 */
static CountedObject count_object(const StoredSample *sample, size_t number,
                                  const SampleFigures *image) {
    enum { LEAST_MEDIUM = 32 * 32, LEAST_LARGE = 96 * 96 };
    const Box *box = &sample->boxes[number];
    double area = fmax(box->x2 - box->x1, 0) * fmax(box->y2 - box->y1, 0);
    if (sample->boxes_are_fractions) /* to a 64th, lest rounding decide */
        area = round(area * (double)(image->width * image->height) * 64) / 64;
    if (sample->details && sample->details[number].has_area)
        area = sample->details[number].area;
    return (CountedObject){box->label,
                           OBJECT_SMALL + (area >= LEAST_MEDIUM) + (area >= LEAST_LARGE)};
}

static bool measure_sample(const TaskItem *item, Buffer *result, Error *error) {
    const SourceInfo *source = source_info(item->dataset->source);
    const StoredSample *sample = item->stored;
    SampleFigures findings = {.object_count = sample->box_count};
    Totals totals[LIMIT_BANDS];
    if (source->payload != PAYLOAD_ARRAY && !measure_image(item, &findings, totals, error))
        return false;
    buffer_append(result, &findings, sizeof findings);
    buffer_append(result, totals, findings.channels * sizeof *totals);
    for (size_t i = 0; i < sample->box_count; i++)
        buffer_append(result, (CountedObject[]){count_object(sample, i, &findings)},
                      sizeof(CountedObject));
    if (source->label_kind == LABEL_CLASS)
        buffer_append(result, &sample->label, sizeof(int64_t));
    else if (classes_are_of_boxes(source))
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
    Measurements *measured = &stats->measured;
    if (fault)
        return skip_bad_sample(stats->dataset->settings, fault, &stats->progress,
                               &measured->skipped, error);
    SampleFigures findings;
    memcpy(&findings, result.data, sizeof findings);
    measured->samples++;
    result = bytes_after(result, sizeof findings);
    for (int channel = 0; channel < findings.channels; channel++) {
        Totals totals;
        memcpy(&totals, result.data, sizeof totals);
        totals_add(&measured->totals[channel], totals);
        result = bytes_after(result, sizeof totals);
    }
    for (size_t i = 0; i < findings.object_count; i++) {
        CountedObject object;
        memcpy(&object, result.data, sizeof object);
        buffer_append(&measured->objects[object.size], &object.label, sizeof object.label);
        result = bytes_after(result, sizeof object);
    }
    buffer_append(&measured->widths, &findings.width, sizeof(int64_t));
    buffer_append(&measured->heights, &findings.height, sizeof(int64_t));
    buffer_append(&measured->classes, result.data, result.size);
    return true;
}

static bool measure_source(Stats *stats, Error *error) {
    Dataset *dataset = stats->dataset;
    const Settings *settings = dataset->settings;
    stats->measured.source = source_info(dataset->source);
    stats->measured.view = &plan_info(dataset->plan)->views[0];
    stats->measured.image = &dataset_spec(dataset)->fields[IMAGE_FIELD];
    Task task = {measure_sample, collect_sample, stats,
                 start_thread,   stop_thread,    .order = stats->order};
    bool ok = task_run_with_progress(dataset, task, &stats->progress, error);
    return ok && (stats->measured.samples > 0 ||
                  FAIL(error, ERROR_DATA, "%s: no sample could be read; see stoker check",
                       settings->source.names.items[0]));
}

bool command_stats(const Settings *settings, Error *error) {
    DatasetUse use = {.is_for_task = true, .leaves_requests_out = true};
    Dataset dataset;
    Stats stats = {.dataset = &dataset};
    bool ok = dataset_open(&dataset, settings, use, error) &&
              open_chosen_part(&dataset, "stats", &stats.order, error) &&
              measure_source(&stats, error);
    if (ok)
        measurements_print(&stats.measured, settings->command.json);
    buffer_free(&stats.measured.widths);
    buffer_free(&stats.measured.heights);
    buffer_free(&stats.measured.classes);
    for (ObjectSize size = 0; size < OBJECT_SIZE_COUNT; size++)
        buffer_free(&stats.measured.objects[size]);
    order_close(stats.order);
    dataset_close(&dataset);
    return ok;
}
