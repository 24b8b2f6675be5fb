#include "kernel/taps.h"

#include <math.h>
#include <stdlib.h>

#include "base/macros.h"

/* Each curve turns distances from a pixel's centre into weights, in place, by Pillow's very
 * operations. */
typedef void Curve(double *values, size_t count);

static void box_curve(double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] > -0.5 && values[i] <= 0.5;
}

static void triangle_curve(double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = triangle_at(values[i]);
}

static void cubic_curve(double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = cubic_at(values[i]);
}

static double sinc(double x) {
    return x == 0 ? 1 : sin(M_PI * x) / (M_PI * x);
}

static void hamming_curve(double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double x = values[i];
        values[i] = fabs(x) < 1 ? sinc(x) * (0.54F + 0.46F * cos(M_PI * x)) : 0;
    }
}

static void lanczos_curve(double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double x = values[i];
        values[i] = x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0;
    }
}

static const struct {
    Curve *curve;
    double radius;
    bool overshoots;
} FILTERS[] = {
    [FILTER_BILINEAR] = {triangle_curve, 1, false},
    [FILTER_BICUBIC] = {cubic_curve, 2, true},
    [FILTER_LANCZOS] = {lanczos_curve, 3, true},
    [FILTER_BOX] = {box_curve, 0.5, false},
    [FILTER_HAMMING] = {hamming_curve, 1, false},
    [FILTER_OPENCV_BILINEAR] = {triangle_curve, 1, false},
    [FILTER_TORCH_BILINEAR] = {triangle_curve, 1, true}, /* its weights may add up to over 1 */
    [FILTER_TORCH_BICUBIC] = {cubic_curve, 2, true},
    [FILTER_TORCH_LANCZOS] = {lanczos_curve, 3, true},
};

/* A distance at which every weight is 0. */
enum { BEYOND_ALL_CURVES = 100 };

/* Rounded weights add up to 1 only nearly. With up to this many, that can't lift 255 to 256. */
enum { MOST_TAPS_UNCLAMPED = 1 << 13 };

Sampling axis_sampling(const Axis *axis) {
    double step = axis->step;
    double stretch = axis->filter == FILTER_OPENCV_BILINEAR ? 1 : MAX(step, 1.0);
    double radius = step == 1 && axis->origin == 0 ? 0.5 : FILTERS[axis->filter].radius * stretch;
    return (Sampling){axis->origin, step, 1 / stretch, radius, axis->source_size};
}

/* Pillow finds nearest pixels by repeated addition, whose rounding decides the ties. `positions`
 * may be NULL. */
static Interval walk_nearest(const Axis *axis, int32_t *positions) {
    double step = axis_sampling(axis).step, centre = step / 2;
    for (int i = 0; i < axis->start; i++)
        centre += step;
    int last = axis->source_size - 1;
    Interval span = {MIN((int)centre, last), 0};
    for (int i = 0; i < axis->count; i++) {
        span.end = MIN((int)centre, last) + 1;
        if (positions)
            positions[i] = span.end - 1 - span.begin;
        centre += step;
    }
    return span;
}

Interval axis_source_span(const Axis *axis) {
    if (axis->filter == FILTER_NEAREST)
        return walk_nearest(axis, NULL);
    Sampling sampling = axis_sampling(axis);
    return (Interval){sampling_span(&sampling, axis->start).begin,
                      sampling_span(&sampling, axis->start + axis->count - 1).end};
}

Rect axes_source_region(Axis horizontal, Axis vertical) {
    Interval x = axis_source_span(&horizontal), y = axis_source_span(&vertical);
    return (Rect){x.begin, y.begin, x.end - x.begin, y.end - y.begin};
}

Rect resize_source_region(const Resize *resize) {
    return axes_source_region(horizontal_axis(resize), vertical_axis(resize));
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
    double *weights;      /* [longest][count]; each pixel's add up to 1 */
} Taps;

static Taps find_taps(const Axis *axis, int count, bool reversed, Arena *arena) {
    int32_t *restrict pixels = arena_alloc(arena, count * sizeof *pixels);
    int32_t *restrict begin = arena_alloc(arena, count * sizeof *begin);
    int32_t *restrict end = arena_alloc(arena, count * sizeof *end);
    Sampling sampling = axis_sampling(axis);
    int last = axis->count - 1, longest = 1;
    int from = axis->start + (reversed ? last : 0), direction = reversed ? -1 : 1;
    for (int i = 0; i < count; i++) {
        pixels[i] = from + direction * MIN(i, last);
        Interval span = sampling_span(&sampling, pixels[i]);
        begin[i] = span.begin;
        end[i] = span.end;
        longest = MAX(longest, span.end - span.begin);
    }
    return (Taps){count, longest, pixels, begin, end, .first = begin};
}

static void weigh_exactly(const Axis *axis, Taps *taps, Arena *arena) {
    size_t count = taps->count;
    double *restrict weights = arena_alloc(arena, taps->longest * count * sizeof *weights);
    double *restrict totals = arena_calloc(arena, count, sizeof *totals);
    Sampling sampling = axis_sampling(axis);
    for (int tap = 0; tap < taps->longest; tap++) {
        double *row = weights + tap * count;
        for (size_t i = 0; i < count; i++) {
            int position = taps->first[i] + tap;
            double distance = sampling_distance(&sampling, taps->pixels[i], position);
            int is_outside = (position < taps->begin[i]) | (position >= taps->end[i]);
            row[i] = distance + BEYOND_ALL_CURVES * is_outside;
        }
        FILTERS[axis->filter].curve(row, count);
        for (size_t i = 0; i < count; i++)
            totals[i] += row[i];
    }
    for (size_t i = 0; i < count; i++)
        totals[i] = totals[i] == 0 ? 1 : totals[i];
    for (int tap = 0; tap < taps->longest; tap++)
        for (size_t i = 0; i < count; i++)
            weights[tap * count + i] /= totals[i];
    taps->weights = weights;
}

/* The largest power of two by which every weight of the axis, wanted or not, fits in 16 bits. */
static double find_short_scale(const Axis *axis, const Taps *wanted, Arena *arena) {
    Axis whole = *axis;
    whole.start = 0;
    whole.count = (int)rint(axis->source_size / axis->step);
    Taps all = *wanted;
    if (axis->origin == 0 && whole.count > axis->count) {
        all = find_taps(&whole, whole.count, false, arena);
        weigh_exactly(&whole, &all, arena);
    }
    double largest = 0, scale = 1;
    for (size_t i = 0; i < (size_t)all.longest * all.count; i++)
        largest = MAX(largest, all.weights[i]);
    while (scale < 1 << WEIGHT_SHIFT && largest * 2 * scale + 0.5 < 1 << 15)
        scale *= 2;
    return scale;
}

static void weigh_taps(const Axis *axis, Taps *taps, Arena *arena) {
    weigh_exactly(axis, taps, arena);
    if (!filter_is_torchs(axis->filter))
        return;
    double scale = find_short_scale(axis, taps, arena), *weights = taps->weights;
    for (size_t i = 0; i < (size_t)taps->longest * taps->count; i++)
        weights[i] = (int32_t)(weights[i] * scale + copysign(0.5, weights[i])) / scale;
}

ExactTaps exact_taps(const Axis *axis, Arena *arena) {
    size_t count = axis->count;
    Taps taps = find_taps(axis, axis->count, false, arena);
    weigh_taps(axis, &taps, arena);
    double *weights = arena_alloc(arena, taps.longest * count * sizeof *weights);
    int32_t origin = taps.begin[0];
    for (size_t i = 0; i < count; i++) {
        for (int tap = 0; tap < taps.longest; tap++)
            weights[i * taps.longest + tap] = taps.weights[tap * count + i];
        taps.end[i] -= taps.begin[i];
        taps.begin[i] -= origin;
    }
    return (ExactTaps){taps.longest, taps.begin, taps.end, weights};
}

static int32_t whole_weight(const Taps *taps, int tap, int i) {
    return round_weight(taps->weights[(size_t)tap * taps->count + i]);
}

FloatTaps float_taps(const Axis *axis, bool reversed, Arena *arena) {
    Axis unrounded = *axis;
    if (filter_is_torchs(axis->filter))
        unrounded.filter -= FILTER_TORCH_BILINEAR - FILTER_BILINEAR;
    ExactTaps exact = {.longest = 1};
    if (axis->filter == FILTER_NEAREST)
        exact.first = axis_nearest(axis, arena);
    else
        exact = exact_taps(&unrounded, arena);
    size_t count = axis->count, longest = exact.longest;
    FloatTaps taps = {axis->count, exact.longest, arena_alloc(arena, count * sizeof *taps.first),
                      arena_alloc(arena, count * sizeof *taps.length),
                      arena_alloc(arena, count * longest * sizeof *taps.weights)};
    for (size_t i = 0; i < count; i++) {
        size_t from = reversed ? count - 1 - i : i;
        taps.first[i] = exact.first[from];
        taps.length[i] = exact.weights ? exact.length[from] : 1;
        for (size_t tap = 0; tap < longest; tap++)
            taps.weights[i * longest + tap] =
                exact.weights ? (float)exact.weights[from * longest + tap] : 1;
    }
    return taps;
}

static bool needs_clamping(const Axis *axis, const Taps *taps) {
    return FILTERS[axis->filter].overshoots || taps->longest > MOST_TAPS_UNCLAMPED;
}

ColumnTaps column_taps(const Axis *axis, bool reversed, Arena *arena) {
    int count = ROUND_UP(axis->count, COLUMN_GROUP);
    Taps taps = find_taps(axis, count, reversed, arena);
    Interval span = axis_source_span(axis);
    int latest_first = span.end - taps.longest;
    taps.first = arena_alloc(arena, count * sizeof *taps.first);
    for (int i = 0; i < count; i++)
        taps.first[i] = MIN(taps.begin[i], latest_first);
    taps.longest = ROUND_UP(taps.longest, 2);
    weigh_taps(axis, &taps, arena);

    bool clamps = needs_clamping(axis, &taps);
    int lift = clamps ? 0 : SPARE_BITS;
    size_t size = (size_t)taps.longest * count * sizeof(int16_t);
    int16_t *restrict high = arena_alloc(arena, size), *restrict low = arena_alloc(arena, size);
    for (int tap = 0; tap < taps.longest; tap += 2) {
        for (int i = 0; i < count; i++) {
            for (int k = 0; k < 2; k++) {
                int32_t weight = whole_weight(&taps, tap + k, i);
                high[(size_t)tap * count + 2 * i + k] = (int16_t)(weight >> LOW_BITS);
                low[(size_t)tap * count + 2 * i + k] = (int16_t)((weight & LOW_MASK) << lift);
            }
        }
    }
    for (int i = 0; i < count; i++)
        taps.first[i] -= span.begin;
    return (ColumnTaps){.count = count,
                        .pair_count = taps.longest / 2,
                        .first = taps.first,
                        .high = high,
                        .low = low,
                        .clamps = clamps};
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

RowTaps row_taps(const Axis *axis, Arena *arena) {
    int count = axis->count;
    Taps taps = find_taps(axis, count, false, arena);
    weigh_taps(axis, &taps, arena);
    uint32_t *restrict weights = arena_alloc(arena, (size_t)taps.longest * count * sizeof *weights);
    uint32_t *restrict starts = arena_alloc(arena, count * sizeof *starts);
    for (int i = 0; i < count; i++)
        starts[i] = SUM_START;
    for (int tap = 0; tap < taps.longest; tap++) {
        for (int i = 0; i < count; i++) {
            int32_t weight = whole_weight(&taps, tap, i);
            weights[(size_t)i * taps.longest + tap] = spread_weight(weight);
            starts[i] += spread_shortfall(weight);
        }
    }
    int32_t *length = taps.end, origin = taps.begin[0];
    for (int i = 0; i < count; i++) {
        length[i] -= taps.begin[i];
        taps.first[i] -= origin;
    }
    return (RowTaps){
        count, taps.longest, taps.first, length, weights, starts, needs_clamping(axis, &taps)};
}
