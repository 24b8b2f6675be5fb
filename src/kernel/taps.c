#include "kernel/taps.h"

#include <math.h>
#include <stdlib.h>

#include "base/macros.h"

/* Each curve turns distances from a pixel's centre into weights, in place. */
typedef void Curve(double *values, size_t count);

static void box_curve(double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] > -0.5 && values[i] <= 0.5;
}

static void triangle_curve(double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = MAX(1 - fabs(values[i]), 0.0);
}

/* Keys' cubic with a = -1/2. */
static void cubic_curve(double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double x = MIN(fabs(values[i]), 2.0);
        double inner = 1 + x * x * (1.5 * x - 2.5);
        double outer = 0.5 * (1 - x) * (2 - x) * (2 - x);
        values[i] = x < 1 ? inner : outer;
    }
}

static double sinc(double x) {
    return x == 0 ? 1 : sin(M_PI * x) / (M_PI * x);
}

static void hamming_curve(double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double x = values[i];
        values[i] = fabs(x) < 1 ? sinc(x) * (0.54 + 0.46 * cos(M_PI * x)) : 0;
    }
}

static void lanczos_curve(double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        /* sin 3t = sin t (3 - 4 sin^2 t) saves a sine. */
        double third = sinc(values[i] / 3), sine = third * M_PI * values[i] / 3;
        values[i] = fabs(values[i]) < 3 ? third * third * (1 - sine * sine * (4.0 / 3)) : 0;
    }
}

static const struct {
    Curve *curve;
    double radius;
    bool overshoots;
} FILTERS[] = {
    [FILTER_BILINEAR] = {triangle_curve, 1, false}, [FILTER_BICUBIC] = {cubic_curve, 2, true},
    [FILTER_LANCZOS] = {lanczos_curve, 3, true},    [FILTER_BOX] = {box_curve, 0.5, false},
    [FILTER_HAMMING] = {hamming_curve, 1, false},
};

/* A distance at which every weight is 0. */
enum { BEYOND_ALL_CURVES = 100 };

/* Pillow's weights have this many bits, which shows when thousands of pixels become one. */
enum { PILLOW_SHIFT = 22 };

typedef struct {
    double origin;
    double step;    /* between the centres of resized pixels, in source pixels */
    double stretch; /* of the curve: shrinking widens it, which is what antialiases */
    double radius;
    int source_size;
} Sampling;

static Sampling sampling_of(const Axis *axis) {
    double step = axis->step;
    double stretch = MAX(step, 1.0);
    double radius = step == 1 && axis->origin == 0 ? 0.5 : FILTERS[axis->filter].radius * stretch;
    return (Sampling){axis->origin, step, stretch, radius, axis->source_size};
}

static double centre_of(const Sampling *sampling, int pixel) {
    return sampling->origin + (pixel + 0.5) * sampling->step;
}

static Span span_of(const Sampling *sampling, int pixel) {
    double centre = centre_of(sampling, pixel);
    int begin = (int)(centre - sampling->radius + 0.5);
    int end = (int)(centre + sampling->radius + 0.5);
    return (Span){MAX(begin, 0), MIN(end, sampling->source_size)};
}

/* Pillow finds nearest pixels by repeated addition, whose rounding decides the ties. `positions`
 * may be NULL. */
static Span walk_nearest(const Axis *axis, int32_t *positions) {
    double step = sampling_of(axis).step, centre = step / 2;
    for (int i = 0; i < axis->start; i++)
        centre += step;
    int last = axis->source_size - 1;
    Span span = {MIN((int)centre, last), 0};
    for (int i = 0; i < axis->count; i++) {
        span.end = MIN((int)centre, last) + 1;
        if (positions)
            positions[i] = span.end - 1 - span.begin;
        centre += step;
    }
    return span;
}

Span axis_source_span(const Axis *axis) {
    if (axis->filter == FILTER_NEAREST)
        return walk_nearest(axis, NULL);
    Sampling sampling = sampling_of(axis);
    return (Span){span_of(&sampling, axis->start).begin,
                  span_of(&sampling, axis->start + axis->count - 1).end};
}

int32_t *axis_nearest(const Axis *axis, Arena *arena) {
    int32_t *positions = arena_alloc(arena, axis->count * sizeof *positions);
    walk_nearest(axis, positions);
    return positions;
}

/* The taps of a list of pixels. Arrays run along the pixels, so that the loops vectorise. */
typedef struct {
    int count, longest;
    int32_t *pixels;
    int32_t *begin, *end; /* of the taps that count, in the whole source */
    int32_t *first;       /* the position of tap 0, at or before `begin` */
    double *weights;      /* [longest][count] */
    double *norms;        /* what scales each pixel's weights to add up to 1 */
} Taps;

static Taps find_taps(const Axis *axis, int count, bool reversed, Arena *arena) {
    int32_t *restrict pixels = arena_alloc(arena, count * sizeof *pixels);
    int32_t *restrict begin = arena_alloc(arena, count * sizeof *begin);
    int32_t *restrict end = arena_alloc(arena, count * sizeof *end);
    Sampling sampling = sampling_of(axis);
    int last = axis->count - 1, longest = 1;
    int from = axis->start + (reversed ? last : 0), direction = reversed ? -1 : 1;
    for (int i = 0; i < count; i++) {
        pixels[i] = from + direction * MIN(i, last);
        Span span = span_of(&sampling, pixels[i]);
        begin[i] = span.begin;
        end[i] = span.end;
        longest = MAX(longest, span.end - span.begin);
    }
    return (Taps){count, longest, pixels, begin, end, .first = begin};
}

static void weigh_taps(const Axis *axis, Taps *taps, Arena *arena) {
    size_t count = taps->count;
    double *restrict weights = arena_alloc(arena, taps->longest * count * sizeof *weights);
    double *restrict norms = arena_calloc(arena, count, sizeof *norms);
    Sampling sampling = sampling_of(axis);
    double squeeze = 1 / sampling.stretch;
    for (int tap = 0; tap < taps->longest; tap++) {
        double *row = weights + tap * count;
        for (size_t i = 0; i < count; i++) {
            int position = taps->first[i] + tap;
            double distance = (position - centre_of(&sampling, taps->pixels[i]) + 0.5) * squeeze;
            int is_outside = (position < taps->begin[i]) | (position >= taps->end[i]);
            row[i] = distance + BEYOND_ALL_CURVES * is_outside;
        }
        FILTERS[axis->filter].curve(row, count);
        for (size_t i = 0; i < count; i++)
            norms[i] += row[i];
    }
    for (size_t i = 0; i < count; i++)
        norms[i] = 1 / (norms[i] == 0 ? 1 : norms[i]);
    taps->weights = weights;
    taps->norms = norms;
}

ExactTaps exact_taps(const Axis *axis, Arena *arena) {
    size_t count = axis->count;
    Taps taps = find_taps(axis, axis->count, false, arena);
    weigh_taps(axis, &taps, arena);
    double *weights = arena_alloc(arena, taps.longest * count * sizeof *weights);
    int32_t origin = taps.begin[0];
    for (size_t i = 0; i < count; i++) {
        for (int tap = 0; tap < taps.longest; tap++)
            weights[i * taps.longest + tap] = taps.weights[tap * count + i] * taps.norms[i];
        taps.end[i] -= taps.begin[i];
        taps.begin[i] -= origin;
    }
    return (ExactTaps){taps.longest, taps.begin, taps.end, weights};
}

static int32_t whole_weight(const Taps *taps, int tap, int i, double one) {
    double weight = taps->weights[(size_t)tap * taps->count + i] * taps->norms[i] * one;
    return (int32_t)(weight + copysign(0.5, weight));
}

ColumnTaps column_taps(const Axis *axis, bool reversed, Arena *arena) {
    int count = ROUND_UP(axis->count, COLUMN_GROUP);
    Taps taps = find_taps(axis, count, reversed, arena);
    Span span = axis_source_span(axis);
    int latest_first = span.end - taps.longest;
    taps.first = arena_alloc(arena, count * sizeof *taps.first);
    for (int i = 0; i < count; i++)
        taps.first[i] = MIN(taps.begin[i], latest_first);
    taps.longest = ROUND_UP(taps.longest, 2);
    weigh_taps(axis, &taps, arena);

    /* Weights stay under 2 / stretch, so this is as many bits as fit. */
    int shift = MIN(14 + ilogb(sampling_of(axis).stretch), PILLOW_SHIFT);
    int16_t *weights = arena_alloc(arena, (size_t)taps.longest * count * sizeof *weights);
    for (int tap = 0; tap < taps.longest; tap += 2) {
        int16_t *pairs = weights + (size_t)tap * count;
        for (int i = 0; i < count; i++) {
            pairs[2 * i] = (int16_t)whole_weight(&taps, tap, i, 1 << shift);
            pairs[2 * i + 1] = (int16_t)whole_weight(&taps, tap + 1, i, 1 << shift);
        }
    }
    for (int i = 0; i < count; i++)
        taps.first[i] -= span.begin;
    return (ColumnTaps){.count = count,
                        .pair_count = taps.longest / 2,
                        .first = taps.first,
                        .weights = weights,
                        .shift = shift,
                        .overshoots = FILTERS[axis->filter].overshoots};
}

bool share_windows(ColumnTaps *taps, int pixel_count, int size, Arena *arena) {
    int count = taps->count;
    const int32_t *first = taps->first;
    for (int i = 0; i < count; i += pixel_count) {
        if (abs(first[i + pixel_count - 1] - first[i]) + 4 > size)
            return false;
    }
    taps->pixels_per_window = pixel_count;
    taps->windows = arena_alloc(arena, count / pixel_count * sizeof *taps->windows);
    taps->picks = arena_alloc(arena, count * sizeof *taps->picks);
    for (int i = 0, k = 0; i < count; k++) {
        int32_t window = taps->windows[k] = MIN(first[i], first[i + pixel_count - 1]);
        for (int end = i + pixel_count; i < end; i++) /* 0x80 shuffles in a zero */
            taps->picks[i] = (uint32_t)(first[i] - window) * 0x10001 + 0x80018000;
    }
    return true;
}

RowTaps row_taps(const Axis *axis, int shift, Arena *arena) {
    int count = axis->count;
    Taps taps = find_taps(axis, count, false, arena);
    weigh_taps(axis, &taps, arena);
    float *weights = arena_alloc(arena, (size_t)taps.longest * count * sizeof *weights);
    float unit = ldexpf(1, -PILLOW_SHIFT - shift);
    for (int tap = 0; tap < taps.longest; tap++) {
        float *row = weights + (size_t)tap * count;
        for (int i = 0; i < count; i++)
            row[i] = (float)whole_weight(&taps, tap, i, 1 << PILLOW_SHIFT) * unit;
    }
    int32_t *length = taps.end, origin = taps.begin[0];
    for (int i = 0; i < count; i++) {
        length[i] -= taps.begin[i];
        taps.first[i] -= origin;
    }
    return (RowTaps){count, taps.longest, taps.first, length, weights};
}
