#include "cli/stats/report.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/json_text.h"
#include "base/report.h"

/* With more classes than this, the text shows only the rarest and the commonest. */
enum { MOST_CLASS_LINES = 100 };

static const struct {
    const char *name;
    double share;
} QUANTILES[] = {{"min", 0}, {"p5", 0.05}, {"median", 0.5}, {"p95", 0.95}, {"max", 1}};

static const char *const SIZE_NAMES[OBJECT_SIZE_COUNT] = {"small", "medium", "large"};

typedef struct {
    int channels;
    int more_decimals; /* than photos need, so that a small deviation keeps its digits */
    double mean[LIMIT_BANDS], deviation[LIMIT_BANDS];
} Moments;

typedef struct {
    int64_t label;
    uint64_t count;
} ClassCount;

static int compare_numbers(const void *a, const void *b) {
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static size_t count_of(const Buffer *numbers) {
    return numbers->size / sizeof(int64_t);
}

static void sort(Buffer *numbers) {
    if (numbers->size)
        qsort(numbers->data, count_of(numbers), sizeof(int64_t), compare_numbers);
}

static size_t count_up_to(const Buffer *sorted, int64_t label, bool with_itself) {
    const int64_t *labels = (const int64_t *)sorted->data;
    size_t low = 0, high = count_of(sorted);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (labels[middle] < label || (with_itself && labels[middle] == label))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Of one class, or of all for NULL. */
static size_t count_objects(const Measurements *measured, ObjectSize size, const int64_t *label) {
    const Buffer *sorted = &measured->objects[size];
    return label ? count_up_to(sorted, *label, true) - count_up_to(sorted, *label, false)
                 : count_of(sorted);
}

static void add_sizes(Report *report, const Measurements *measured, const int64_t *label) {
    for (ObjectSize size = 0; size < OBJECT_SIZE_COUNT; size++)
        report_add_integer(report, SIZE_NAMES[size], (int64_t)count_objects(measured, size, label));
}

static void append_sizes(Buffer *out, const Measurements *measured, const int64_t *label) {
    for (ObjectSize size = 0; size < OBJECT_SIZE_COUNT; size++)
        buffer_format(out, "%s%zu %s", size ? ", " : " (", count_objects(measured, size, label),
                      SIZE_NAMES[size]);
    buffer_format(out, ")");
}

static size_t count_all_objects(const Measurements *measured) {
    size_t count = 0;
    for (ObjectSize size = 0; size < OBJECT_SIZE_COUNT; size++)
        count += count_objects(measured, size, NULL);
    return count;
}

static int64_t quantile(const Buffer *sorted, double share) {
    return ((const int64_t *)sorted->data)[lround(share * (double)(count_of(sorted) - 1))];
}

/* Of all pixels together, after `finish`; or without one, times `scale`. */
static Moments moments_after(const Measurements *measured, const ViewFinish *finish, double scale) {
    enum { MOST_MORE_DECIMALS = 40 };
    Moments moments = {.channels = measured->view->channels};
    for (int i = 0; i < moments.channels; i++) {
        const Totals *totals = &measured->totals[i];
        long double mean = totals->sum / totals->count;
        long double variance = totals->squares / totals->count - mean * mean;
        scale = finish ? finish->scale[i] : scale;
        moments.mean[i] = (double)mean * scale + (finish ? finish->bias[i] : 0);
        moments.deviation[i] = totals->count ? sqrt(fmax((double)variance, 0)) * fabs(scale) : NAN;
        if (field_is_plain(measured->image) && moments.deviation[i] > 0)
            moments.more_decimals = (int)CLAMP(ceil(-log10(moments.deviation[i])),
                                               moments.more_decimals, MOST_MORE_DECIMALS);
    }
    return moments;
}

/* Without a finish, as ToTensor gives them. */
static Moments moments_of(const Measurements *measured, const ViewFinish *finish) {
    return moments_after(measured, finish,
                         1.0 / (dtype_largest_pixel(measured->image->dtype) ?: 1));
}

static bool has_pixels(const Measurements *measured) {
    return field_is_pixels(measured->image);
}

/* An array of ClassCount, by label. A named class without samples is in it too. */
static Buffer count_classes(const Measurements *measured) {
    const int64_t *labels = (const int64_t *)measured->classes.data;
    size_t total = count_of(&measured->classes);
    int64_t named =
        measured->source->class_names && total ? (int64_t)measured->source->class_count : 0;
    Buffer counts = {0};
    size_t at = 0;
    for (int64_t next_named = 0; at < total || next_named < named;) {
        bool takes_named = next_named < named && (at == total || next_named <= labels[at]);
        ClassCount entry = {takes_named ? next_named++ : labels[at], 0};
        for (; at < total && labels[at] == entry.label; at++)
            entry.count++;
        buffer_append(&counts, &entry, sizeof entry);
    }
    return counts;
}

static const char *class_name(const Measurements *measured, int64_t label) {
    const SourceInfo *source = measured->source;
    return source->class_names && (uint64_t)label < source->class_count ? source->class_names[label]
                                                                        : NULL;
}

static void append_list(Buffer *out, const char *before, const double *values, int count,
                        int digits) {
    buffer_format(out, "%s", before);
    for (int i = 0; i < count; i++)
        buffer_format(out, "%s%.*f", i ? ", " : "[", digits, values[i]);
    buffer_format(out, "]");
}

static void append_moments(Buffer *out, Moments moments, const char *before_mean,
                           const char *before_deviation, int digits) {
    append_list(out, before_mean, moments.mean, moments.channels, digits + moments.more_decimals);
    append_list(out, before_deviation, moments.deviation, moments.channels,
                digits + moments.more_decimals);
}

/* A band that never varies, such as opaque alpha, or that is all NaN, has nothing to divide by. */
static void append_normalize(Buffer *out, const Measurements *measured) {
    Moments moments = moments_of(measured, NULL);
    for (int i = 0; i < moments.channels; i++) {
        moments.mean[i] = isnan(moments.mean[i]) ? 0 : moments.mean[i];
        if (!(moments.deviation[i] > FLT_EPSILON * fabs(moments.mean[i])))
            moments.deviation[i] = 1;
    }
    append_moments(out, moments, "Normalize(mean=", ", std=", 4);
    buffer_format(out, ")");
}

static void append_spread(Buffer *out, const char *before, const Buffer *sorted) {
    for (size_t i = 0; i < COUNT_OF(QUANTILES); i++)
        buffer_format(out, "%s%s %" PRId64, i ? ", " : before, QUANTILES[i].name,
                      quantile(sorted, QUANTILES[i].share));
}

static void add_moments(Report *report, Moments moments, const char *mean_key,
                        const char *deviation_key) {
    enum { DECIMALS = 8 };
    Report *means = report_add(report, mean_key, report_new_array());
    Report *deviations = report_add(report, deviation_key, report_new_array());
    for (int i = 0; i < moments.channels; i++) {
        report_add_real(means, NULL, moments.mean[i], DECIMALS + moments.more_decimals);
        report_add_real(deviations, NULL, moments.deviation[i], DECIMALS + moments.more_decimals);
    }
}

static void add_spread(Report *report, const char *key, const Buffer *sorted) {
    Report *spread = report_add(report, key, report_new_object());
    for (size_t i = 0; i < COUNT_OF(QUANTILES); i++)
        report_add_integer(spread, QUANTILES[i].name, quantile(sorted, QUANTILES[i].share));
}

static void add_pixels(Report *report, const Measurements *measured) {
    add_moments(report, moments_of(measured, NULL), "mean", "std");
    if (measured->image->dtype == DTYPE_U16)
        add_moments(report, moments_after(measured, NULL, 1), "stored_mean", "stored_std");
    if (measured->view->normalises)
        add_moments(report, moments_of(measured, &measured->view->finish), "output_mean",
                    "output_std");
    Buffer normalize = {0};
    append_normalize(&normalize, measured);
    report_add_text(report, "normalize", (const char *)normalize.data);
    buffer_free(&normalize);
    add_spread(report, "width", &measured->widths);
    add_spread(report, "height", &measured->heights);
}

static void append_json(Buffer *out, const Measurements *measured, const ClassCount *classes,
                        size_t class_count) {
    Report *report = report_new_object();
    report_add_integer(report, "samples", (int64_t)measured->samples);
    report_add_integer(report, "skipped", (int64_t)measured->skipped);
    if (has_pixels(measured))
        add_pixels(report, measured);
    if (measured->source->has_boxes) {
        Report *objects = report_add(report, "objects", report_new_object());
        report_add_integer(objects, "count", (int64_t)count_all_objects(measured));
        add_sizes(objects, measured, NULL);
    }
    Report *rows = report_add(report, "classes", report_new_array());
    for (size_t i = 0; i < class_count; i++) {
        Report *row = report_new_object();
        report_add_integer(row, "label", classes[i].label);
        report_add_integer(row, "count", (int64_t)classes[i].count);
        if (class_name(measured, classes[i].label))
            report_add_text(row, "name", class_name(measured, classes[i].label));
        if (classes_are_of_boxes(measured->source))
            add_sizes(row, measured, &classes[i].label);
        report_add_row(rows, row);
    }
    report_write(report, REPORT_INDENTED, out);
    buffer_format(out, "\n");
}

/* The name is quoted, so that none can break the line or drive the terminal. */
static void append_class_line(Buffer *out, const Measurements *measured, ClassCount entry) {
    const char *name = class_name(measured, entry.label);
    buffer_format(out, "%10" PRIu64 " %5.1f%%  %" PRId64 "%s", entry.count,
                  100.0 * (double)entry.count / (double)count_of(&measured->classes), entry.label,
                  name ? " " : "");
    if (name)
        json_append_string(out, bytes_of_text(name));
    if (classes_are_of_boxes(measured->source))
        append_sizes(out, measured, &entry.label);
    buffer_format(out, "\n");
}

static void append_class_lines(Buffer *out, const Measurements *measured, const ClassCount *classes,
                               size_t count) {
    buffer_format(out, "classes  %zu%s%s\n", count,
                  measured->source->label_kind == LABEL_CLASS ? ""
                  : measured->source->is_multi_hot            ? " (of tags)"
                                                              : " (of boxes)",
                  count > MOST_CLASS_LINES ? "; the rarest and commonest (--json lists all):" : "");
    ClassCount rarest = classes[0], commonest = classes[0];
    for (size_t i = 0; i < count; i++) {
        rarest = classes[i].count < rarest.count ? classes[i] : rarest;
        commonest = classes[i].count >= commonest.count ? classes[i] : commonest;
        if (count <= MOST_CLASS_LINES)
            append_class_line(out, measured, classes[i]);
    }
    if (count > MOST_CLASS_LINES) {
        append_class_line(out, measured, rarest);
        append_class_line(out, measured, commonest);
    }
}

static void append_text(Buffer *out, const Measurements *measured, const ClassCount *classes,
                        size_t class_count) {
    buffer_format(out, "samples  %" PRIu64 "\n", measured->samples);
    if (measured->skipped)
        buffer_format(out, "skipped  %" PRIu64 "\n", measured->skipped);
    if (measured->source->has_boxes) {
        buffer_format(out, "objects  %zu", count_all_objects(measured));
        append_sizes(out, measured, NULL);
        buffer_format(out, "\n");
    }
    if (class_count)
        append_class_lines(out, measured, classes, class_count);
    if (!has_pixels(measured))
        return;
    append_spread(out, "width    ", &measured->widths);
    append_spread(out, "\nheight   ", &measured->heights);
    append_moments(out, moments_of(measured, NULL), "\nmean     ", "\nstd      ", 4);
    if (measured->image->dtype == DTYPE_U16)
        append_moments(out, moments_after(measured, NULL, 1), "\nstored   mean ", ", std ", 2);
    if (measured->view->normalises)
        append_moments(out, moments_of(measured, &measured->view->finish), "\noutput   mean ",
                       ", std ", 4);
    buffer_format(out, "\n\n");
    append_normalize(out, measured);
    buffer_format(out, "\n");
}

void measurements_print(Measurements *measured, bool json) {
    sort(&measured->widths);
    sort(&measured->heights);
    sort(&measured->classes);
    for (ObjectSize size = 0; size < OBJECT_SIZE_COUNT; size++)
        sort(&measured->objects[size]);
    Buffer classes = count_classes(measured);
    Buffer out = {0};
    const ClassCount *counts = (const ClassCount *)classes.data;
    if (json)
        append_json(&out, measured, counts, classes.size / sizeof *counts);
    else
        append_text(&out, measured, counts, classes.size / sizeof *counts);
    fwrite(out.data, 1, out.size, stdout);
    buffer_free(&out);
    buffer_free(&classes);
}
