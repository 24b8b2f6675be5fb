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

static int position_or_outside(double coordinate, int size) {
    return coordinate >= 0 && coordinate < size ? (int)coordinate : -1;
}

/* Without rotation or shear: by repeated addition. */
static void nearest_by_axis(const Warp *warp, Image source, Image target, Arena *scratch) {
    const double *m = warp->matrix;
    double across = m[2] + m[0] / 2, down = m[5] + m[4] / 2;
    int *columns = arena_alloc(scratch, target.width * sizeof *columns);
    for (int x = 0; x < target.width; x++) {
        columns[x] = position_or_outside(across, source.width);
        across += m[0];
    }
    for (int y = 0; y < target.height; y++) {
        int row = position_or_outside(down, source.height);
        uint8_t *out = image_row(&target, y);
        for (int x = 0; x < target.width; x++)
            out = put_nearest(warp, source, columns[x], row, out);
        down += m[4];
    }
}

static bool fits_fixed_point(const double *m, const Image *target) {
    for (int corner = 0; corner < 4; corner++) {
        double x = corner & 1 ? target->width : 0, y = corner & 2 ? target->height : 0;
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
    for (int y = 0; y < target.height; y++) {
        int64_t across = to_fixed_point(m[2] + m[0] / 2 + m[1] / 2) + y * to_fixed_point(m[1]);
        int64_t down = to_fixed_point(m[5] + m[3] / 2 + m[4] / 2) + y * to_fixed_point(m[4]);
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
    WarpMap map = {warp->matrix, source, .outside_row = -1};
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
    WarpMap map = {warp->matrix, .origin = 0.5};
    map.source = with_border(warp, source, &map.outside_row, scratch);
    size_t pitch = plane_pitch(target->width);
    uint8_t *planes = arena_alloc(scratch, source->channels * pitch);
    WarpPoints points;
    WarpQuads rows[4];
    for (int y = 0; y < target->height; y++) {
        for (int x = 0; x < target->width; x += WARP_RUN) {
            kernels->locate(&map, x, y, &points);
            Span used = warp_rows(&points, warp->filter);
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
            double u = column + 0.5, v = row + 0.5, depth = m[6] * u + m[7] * v + 1;
            double x = (m[0] * u + m[1] * v + m[2]) / depth;
            double y = (m[3] * u + m[4] * v + m[5]) / depth;
            bool is_inside = x >= 0 && x < source->width && y >= 0 && y < source->height;
            if (!is_inside)
                put_plain(warp, source, false, 0, 0, out);
            for (int band = 0; is_inside && band < source->channels; band++)
                out[band] = sample_plain(source, band, x - 0.5, y - 0.5, warp->filter);
            out += source->channels;
        }
    }
}

void warp_image(SimdLevel simd, const Warp *warp, const Image *source, const Image *target,
                Arena *scratch) {
    Kernels kernels = kernels_for(simd);
    const double *m = warp->matrix;
    bool is_affine = m[6] == 0 && m[7] == 0;
    if (warp->filter != FILTER_NEAREST && source->dtype == DTYPE_F32)
        interpolate_plain(warp, source, target);
    else if (warp->filter != FILTER_NEAREST)
        interpolate(&kernels, warp, source, target, scratch);
    else if (is_affine && m[1] == 0 && m[3] == 0)
        nearest_by_axis(warp, *source, *target, scratch);
    else if (is_affine && fits_fixed_point(m, target))
        nearest_in_fixed_point(warp, *source, *target);
    else
        nearest_in_general(&kernels, warp, *source, *target);
}
