/* The warp's loops that the compiler vectorises: once for each instruction set, in the file that
 * includes this one. */
#pragma once

#include <math.h>

#include "kernel/kernels.h"

static inline bool has_fractions(const double fractions[WARP_RUN]) {
    for (int i = 0; i < WARP_RUN; i++) {
        if (fractions[i] != 0)
            return true;
    }
    return false;
}

/* A cast that AVX2 can vectorise, for whole numbers within 2^51 of 0. */
static inline int64_t whole_number(double value) {
    union {
        double real;
        int64_t bits;
    } zero = {0x1.8p52}, sum = {0x1.8p52 + value};
    return sum.bits - zero.bits;
}

static inline void locate_with(bool divides, WarpMap map, int x, int y,
                               WarpPoints *restrict points) {
    const double *m = map.matrix;
    double v = map.part.top + y + 0.5, stride = (double)map.source.stride;
    for (int i = 0; i < WARP_RUN; i++) {
        double u = map.part.left + x + i + 0.5, depth = divides ? m[6] * u + m[7] * v + 1 : 1;
        double across = (m[0] * u + m[1] * v + m[2]) / depth - map.part.source_left;
        double down = (m[3] * u + m[4] * v + m[5]) / depth - map.part.source_top;
        bool is_inside =
            (across >= 0) & (across < map.source.width) & (down >= 0) & (down < map.source.height);
        across = is_inside ? across - map.origin : 0;
        down = is_inside ? down - map.origin : map.outside_row;
        double column = floor(across), row = floor(down);
        points->column[i] = (int32_t)column;
        points->row[i] = (int32_t)row;
        points->offset[i] = whole_number(row * stride + column * map.source.channels);
        points->dx[i] = across - column;
        points->dy[i] = down - row;
    }
    points->is_between_columns = has_fractions(points->dx);
    points->is_between_rows = has_fractions(points->dy);
}

static inline void locate(const WarpMap *map, int x, int y, WarpPoints *points) {
    if (map->matrix[6] == 0 && map->matrix[7] == 0)
        locate_with(false, *map, x, y, points);
    else
        locate_with(true, *map, x, y, points);
}

/* The value `past` of the way from b to c: on a line, or on Keys' cubic with a = -1, which Pillow's
 * warps use, unlike its resize. The result is truncated, so the last bit shows, and the type and
 * the order of operations are Pillow's. */
#define WARP_CURVE(is_cubic, a, b, c, d, past)                                                     \
    ((is_cubic) ? (b) + (past) * (((c) - (a)) + (past) * ((2 * ((a) - (b)) + (c) - (d)) +          \
                                                          (past) * ((b) - (a) - (c) + (d))))       \
                : (b) + (past) * ((c) - (b)))

static inline int quad_value(uint32_t quad, int column) {
    return (int)(quad >> 8 * column & 255);
}

static inline double along_row(bool is_cubic, bool is_between, uint32_t quad, double past) {
    int a = quad_value(quad, 0), b = quad_value(quad, 1);
    int c = quad_value(quad, 2), d = quad_value(quad, 3);
    return is_between ? WARP_CURVE(is_cubic, a, b, c, d, past) : b;
}

SPECIALISED void sample_plane(bool is_cubic, bool is_between_columns, bool is_between_rows,
                              const WarpPoints *points, WarpQuads rows[4], int channel,
                              uint8_t *restrict out) {
    int32_t values[WARP_RUN];
    for (int i = 0; i < WARP_RUN; i++) {
        double dx = points->dx[i], dy = points->dy[i];
        double b = along_row(is_cubic, is_between_columns, rows[1][channel][i], dx), value = b;
        if (is_between_rows) {
            double a = is_cubic ? along_row(true, is_between_columns, rows[0][channel][i], dx) : 0;
            double c = along_row(is_cubic, is_between_columns, rows[2][channel][i], dx);
            double d = is_cubic ? along_row(true, is_between_columns, rows[3][channel][i], dx) : 0;
            value = WARP_CURVE(is_cubic, a, b, c, d, dy);
        }
        values[i] = is_cubic ? MAX((int32_t)value, 0) : (int32_t)value;
    }
    for (int i = 0; i < WARP_RUN; i++)
        out[i] = (uint8_t)MIN(values[i], 255);
}

/* A shift or a shear along one axis needs no curve along the other. */
SPECIALISED void sample_by_axes(bool is_cubic, const WarpPoints *points, WarpQuads rows[4],
                                int channel, uint8_t *out) {
    if (!points->is_between_rows)
        sample_plane(is_cubic, true, false, points, rows, channel, out);
    else if (!points->is_between_columns)
        sample_plane(is_cubic, false, true, points, rows, channel, out);
    else
        sample_plane(is_cubic, true, true, points, rows, channel, out);
}

static inline void sample(const WarpPoints *points, Filter filter, WarpQuads rows[4], int channels,
                          uint8_t *planes, size_t pitch) {
    for (int c = 0; c < channels; c++) {
        if (filter == FILTER_BILINEAR)
            sample_by_axes(false, points, rows, c, planes + c * pitch);
        else
            sample_by_axes(true, points, rows, c, planes + c * pitch);
    }
}

static inline void add_warp_loops(Kernels *kernels) {
    kernels->locate = locate;
    kernels->sample = sample;
}
