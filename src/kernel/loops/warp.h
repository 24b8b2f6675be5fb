/* The warp's loops that the compiler vectorises: once for each instruction set, in the file that
 * includes this one. */
#pragma once

#include <math.h>

#include "kernel/kernels.h"

static inline void locate_with(bool divides, WarpMap map, int x, int y,
                               WarpPoints *restrict points) {
    const double *m = map.matrix;
    double v = y + 0.5;
    for (int i = 0; i < WARP_RUN; i++) {
        double u = x + i + 0.5, depth = divides ? m[6] * u + m[7] * v + 1 : 1;
        double across = (m[0] * u + m[1] * v + m[2]) / depth;
        double down = (m[3] * u + m[4] * v + m[5]) / depth;
        bool is_inside = (across >= 0) & (across < map.width) & (down >= 0) & (down < map.height);
        across = is_inside ? across - map.origin : 0;
        down = is_inside ? down - map.origin : map.outside_row;
        double column = floor(across), row = floor(down);
        points->column[i] = (int32_t)column;
        points->row[i] = (int32_t)row;
        points->dx[i] = (float)(across - column);
        points->dy[i] = (float)(down - row);
    }
}

static inline void locate(const WarpMap *map, int x, int y, WarpPoints *points) {
    if (map->matrix[6] == 0 && map->matrix[7] == 0)
        locate_with(false, *map, x, y, points);
    else
        locate_with(true, *map, x, y, points);
}

static inline int rounded_weight(float weight) {
    return (int)(weight * (1 << WARP_SHIFT) + (1 << WARP_SHIFT) + 0.5F) - (1 << WARP_SHIFT);
}

static inline void weigh_linear(const WarpPoints *restrict points, WarpWeights *restrict weights) {
    weights->size = 2;
    for (int i = 0; i < WARP_RUN; i++) {
        int right = rounded_weight(points->dx[i]);
        weights->across[0][i][0] = (int16_t)((1 << WARP_SHIFT) - right);
        weights->across[0][i][1] = (int16_t)right;
        weights->down[0][i] = (1 - points->dy[i]) / (1 << WARP_SHIFT);
        weights->down[1][i] = points->dy[i] / (1 << WARP_SHIFT);
    }
}

/* Keys' cubic with a = -1, which Pillow's warps use, unlike its resize. */
static inline void cubic_weights(float past, float weights[4]) {
    float before = 1 - past;
    weights[0] = -past * before * before;
    weights[3] = -past * past * before;
    weights[1] = before - weights[0];
    weights[2] = past - weights[3];
}

static inline void weigh_cubic(const WarpPoints *restrict points, WarpWeights *restrict weights) {
    weights->size = 4;
    for (int i = 0; i < WARP_RUN; i++) {
        float across[4], down[4];
        cubic_weights(points->dx[i], across);
        cubic_weights(points->dy[i], down);
        int first = rounded_weight(across[0]), third = rounded_weight(across[2]);
        int fourth = rounded_weight(across[3]);
        /* They add up to exactly 1, so that flat areas keep their value. */
        weights->across[0][i][0] = (int16_t)first;
        weights->across[0][i][1] = (int16_t)((1 << WARP_SHIFT) - first - third - fourth);
        weights->across[1][i][0] = (int16_t)third;
        weights->across[1][i][1] = (int16_t)fourth;
        for (int k = 0; k < 4; k++)
            weights->down[k][i] = down[k] / (1 << WARP_SHIFT);
    }
}

static inline void weigh_points(const WarpPoints *points, Filter filter, WarpWeights *weights) {
    if (filter == FILTER_BILINEAR)
        weigh_linear(points, weights);
    else
        weigh_cubic(points, weights);
}

static inline const uint8_t *square_corner(const Image *source, const WarpPoints *points, int i,
                                           int size) {
    int back = size / 2 - 1;
    return image_row(source, points->row[i] - back) + (points->column[i] - back) * source->channels;
}
