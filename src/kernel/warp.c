#include "kernel/warp.h"

#include <math.h>

#include "kernel/kernels.h"
#include "kernel/pad.h"

/* How Pillow rounds its way to the nearest pixel depends on the matrix. A wrong neighbour can
 * differ by any amount, so the same cases are told apart here. */

static void put_plain(const Warp *warp, const Image *source, bool is_inside, int column, int row,
                      float *out) {
    const float *pixel =
        is_inside ? (const float *)image_row(source, row) + (size_t)column * source->channels
                  : warp->plain_fill;
    for (int band = 0; band < source->channels; band++)
        out[band] = pixel ? pixel[band] : 0;
}

/* Returns the next pixel of `out`. */
static inline uint8_t *put_nearest(const Warp *warp, Image source, int column, int row,
                                   uint8_t *out) {
    bool is_inside =
        (unsigned)column < (unsigned)source.width && (unsigned)row < (unsigned)source.height;
    if (source.dtype == DTYPE_F32) {
        put_plain(warp, &source, is_inside, column, row, (float *)out);
        return out + source.channels * sizeof(float);
    }
    const uint8_t *pixel =
        is_inside ? image_row(&source, row) + column * source.channels : warp->fill;
    if (source.channels == 3)
        memcpy(out, pixel, 3);
    else
        *out = *pixel;
    return out + source.channels;
}

/* The source's pixel, or -1, for `count` of the target's from `first`: by repeated addition. */
static int *walk_axis(AxisMap axis, int first, int count, Interval source, Arena *scratch) {
    int *positions = arena_alloc(scratch, count * sizeof *positions);
    double at = axis.origin + axis.step / 2;
    for (int i = -first; i < count; i++) {
        if (i >= 0)
            positions[i] = at >= source.begin && at < source.end ? (int)at - source.begin : -1;
        at += axis.step;
    }
    return positions;
}

/* Without rotation or shear. */
static void nearest_by_axis(const Warp *warp, Image source, Image target, Arena *scratch) {
    const double *m = warp->matrix;
    WarpPart part = warp->part;
    int *columns =
        walk_axis((AxisMap){m[2], m[0]}, part.left, target.width,
                  (Interval){part.source_left, part.source_left + source.width}, scratch);
    int *rows = walk_axis((AxisMap){m[5], m[4]}, part.top, target.height,
                          (Interval){part.source_top, part.source_top + source.height}, scratch);
    for (int y = 0; y < target.height; y++) {
        uint8_t *out = image_row(&target, y);
        for (int x = 0; x < target.width; x++)
            out = put_nearest(warp, source, columns[x], rows[y], out);
    }
}

static bool fits_fixed_point(const double *m, Size size) {
    for (int corner = 0; corner < 4; corner++) {
        double x = corner & 1 ? size.width : 0, y = corner & 2 ? size.height : 0;
        if (!(fabs(m[0] * x + m[1] * y + m[2]) < 32768 && fabs(m[3] * x + m[4] * y + m[5]) < 32768))
            return false;
    }
    return true;
}

static int64_t to_fixed_point(double value) {
    return (int64_t)floor(value * 65536 + 0.5);
}

/* With 16 bits of fraction. */
static void nearest_in_fixed_point(const Warp *warp, Image source, Image target) {
    const double *m = warp->matrix;
    int64_t across_step = to_fixed_point(m[0]), down_step = to_fixed_point(m[3]);
    WarpPart part = warp->part;
    int64_t across_start = to_fixed_point(m[2] + m[0] / 2 + m[1] / 2) + part.left * across_step -
                           to_fixed_point(part.source_left);
    int64_t down_start = to_fixed_point(m[5] + m[3] / 2 + m[4] / 2) + part.left * down_step -
                         to_fixed_point(part.source_top);
    for (int y = 0; y < target.height; y++) {
        int64_t across = across_start + (part.top + y) * to_fixed_point(m[1]);
        int64_t down = down_start + (part.top + y) * to_fixed_point(m[4]);
        uint8_t *out = image_row(&target, y);
        for (int x = 0; x < target.width; x++) {
            out = put_nearest(warp, source, (int)(across >> 16), (int)(down >> 16), out);
            across += across_step;
            down += down_step;
        }
    }
}

static void nearest_in_general(const Kernels *kernels, const Warp *warp, Image source,
                               Image target) {
    WarpMap map = {warp->matrix, warp->part, source, .outside_row = -1};
    WarpPoints points;
    for (int y = 0; y < target.height; y++) {
        uint8_t *out = image_row(&target, y);
        for (int x = 0; x < target.width; x += WARP_RUN) {
            kernels->locate(&map, x, y, &points);
            for (int i = 0; i < MIN(WARP_RUN, target.width - x); i++)
                out = put_nearest(warp, source, points.column[i], points.row[i], out);
        }
    }
}

enum { LARGEST_SQUARE = 4, BORDER = LARGEST_SQUARE / 2 };

/* A copy of the source around which its edges repeat, so that no square needs clipping. Below
 * that lies a square of the fill, for the points outside. */
static Image with_border(const Warp *warp, const Image *source, int *fill_row, Arena *scratch) {
    int width = source->width + 2 * BORDER, height = source->height + 2 * BORDER;
    Image whole = image_alloc(scratch, width, height + LARGEST_SQUARE, source->channels);
    Image bordered = image_region(&whole, (Rect){0, 0, width, height});
    pad_image(&(Padding){.left = BORDER, .top = BORDER, .mode = PAD_EDGE}, source, &bordered);
    for (int y = height; y < whole.height; y++) {
        for (int i = 0; i < (BORDER + LARGEST_SQUARE - 1) * whole.channels; i++)
            image_row(&whole, y)[i] = warp->fill[i % whole.channels];
    }
    *fill_row = source->height + BORDER + 1;
    return image_region(&whole, (Rect){BORDER, BORDER, source->width, source->height});
}

static void interpolate(const Kernels *kernels, const Warp *warp, const Image *source,
                        const Image *target, Arena *scratch) {
    WarpMap map = {warp->matrix, warp->part, .origin = 0.5};
    map.source = with_border(warp, source, &map.outside_row, scratch);
    size_t pitch = plane_pitch(target->width);
    uint8_t *planes = arena_alloc(scratch, source->channels * pitch);
    WarpPoints points;
    WarpQuads rows[4];
    for (int y = 0; y < target->height; y++) {
        for (int x = 0; x < target->width; x += WARP_RUN) {
            kernels->locate(&map, x, y, &points);
            Interval used = warp_rows(&points, warp->filter);
            for (int row = used.begin; row < used.end; row++)
                kernels->gather(&map.source, &points, row - 1, rows[row]);
            kernels->sample(&points, warp->filter, rows, source->channels, planes + x, pitch);
        }
        if (source->channels == 3)
            kernels->join(planes, pitch, target->width, image_row(target, y));
        else
            memcpy(image_row(target, y), planes, target->width);
    }
}

/* Pillow's warps use a line, or Keys' cubic with a = -1, through the values around a point. */
static double between(const double values[4], double past, Filter filter) {
    if (filter == FILTER_BILINEAR)
        return values[1] + (values[2] - values[1]) * past;
    double rise = values[2] - values[0], ends = values[3] - values[2] + values[1] - values[0];
    return values[1] + past * (rise + past * (values[0] - values[1] - ends + past * ends));
}

static float sample_plain(const Image *source, int band, double x, double y, Filter filter) {
    int column = (int)floor(x), row = (int)floor(y), reach = filter == FILTER_BILINEAR ? 1 : 2;
    double across[4] = {0}, down[4] = {0};
    for (int j = 2 - reach; j < 2 + reach; j++) {
        const float *line =
            (const float *)image_row(source, CLAMP(row + j - 1, 0, source->height - 1)) + band;
        for (int i = 2 - reach; i < 2 + reach; i++)
            across[i] =
                line[(size_t)CLAMP(column + i - 1, 0, source->width - 1) * source->channels];
        down[j] = between(across, x - column, filter);
    }
    return (float)between(down, y - row, filter);
}

static void interpolate_plain(const Warp *warp, const Image *source, const Image *target) {
    const double *m = warp->matrix;
    for (int row = 0; row < target->height; row++) {
        float *out = (float *)image_row(target, row);
        for (int column = 0; column < target->width; column++) {
            double u = warp->part.left + column + 0.5, v = warp->part.top + row + 0.5;
            double depth = m[6] * u + m[7] * v + 1;
            double x = (m[0] * u + m[1] * v + m[2]) / depth - warp->part.source_left;
            double y = (m[3] * u + m[4] * v + m[5]) / depth - warp->part.source_top;
            bool is_inside = x >= 0 && x < source->width && y >= 0 && y < source->height;
            if (!is_inside)
                put_plain(warp, source, false, 0, 0, out);
            for (int band = 0; is_inside && band < source->channels; band++)
                out[band] = sample_plain(source, band, x - 0.5, y - 0.5, warp->filter);
            out += source->channels;
        }
    }
}

/* `margin` is for the filter, and for the drift of fixed point. */
static Interval span_around(double low, double high, int margin, int size) {
    int begin = (int)CLAMP(low - margin, 0, size - 1);
    return (Interval){begin, (int)CLAMP(high + margin + 1, begin + 1, size)};
}

/* A projection keeps the window within its corners, unless the horizon crosses it. */
Rect warp_source_region(const Warp *warp, Rect window, Size source) {
    const double *m = warp->matrix;
    double left = INFINITY, right = -INFINITY, top = INFINITY, bottom = -INFINITY;
    for (int corner = 0; corner < 4; corner++) {
        double u = window.left + (corner & 1 ? window.width : 0);
        double v = window.top + (corner & 2 ? window.height : 0), depth = m[6] * u + m[7] * v + 1;
        double x = (m[0] * u + m[1] * v + m[2]) / depth, y = (m[3] * u + m[4] * v + m[5]) / depth;
        if (!(depth > 0) || !isfinite(x + y))
            return (Rect){0, 0, source.width, source.height};
        left = MIN(left, x);
        right = MAX(right, x);
        top = MIN(top, y);
        bottom = MAX(bottom, y);
    }
    int margin = BORDER + (window.left + window.width + window.top + window.height) / 65536;
    Interval x = span_around(left, right, margin, source.width);
    Interval y = span_around(top, bottom, margin, source.height);
    return (Rect){x.begin, y.begin, x.end - x.begin, y.end - y.begin};
}

void warp_image(SimdLevel simd, const Warp *warp, const Image *source, const Image *target,
                Arena *scratch) {
    Kernels kernels = kernels_for(simd);
    const double *m = warp->matrix;
    Size whole = warp->part.whole.width ? warp->part.whole : (Size){target->width, target->height};
    bool is_affine = m[6] == 0 && m[7] == 0;
    if (warp->filter != FILTER_NEAREST && source->dtype == DTYPE_F32)
        interpolate_plain(warp, source, target);
    else if (warp->filter != FILTER_NEAREST)
        interpolate(&kernels, warp, source, target, scratch);
    else if (is_affine && m[1] == 0 && m[3] == 0)
        nearest_by_axis(warp, *source, *target, scratch);
    else if (is_affine && fits_fixed_point(m, whole))
        nearest_in_fixed_point(warp, *source, *target);
    else
        nearest_in_general(&kernels, warp, *source, *target);
}
