/* The inner loops of this layer, one table for each SimdLevel. Every entry has a plain C twin that
 * gives the same bytes. An entry may read ARENA_SLACK bytes past its input; it writes past its
 * output only where it says "spills", and then by less than ARENA_SLACK. */
#pragma once

#include "base/macros.h"
#include "kernel/taps.h"

/* How a run of values becomes floats: value i is fmaf(value * gain, scale[i % 3], bias[i % 3]). */
typedef struct {
    DType dtype;
    float gain, scale[3], bias[3];
    bool streams; /* the output may bypass the cache; Kernels.fence must follow */
} Conversion;

/* A weighted sum of rows: each value is the floor of a chain of fmaf that starts from 0.5. */
typedef struct {
    const float **rows;
    float *weights;
    int length;
} RowSum;

typedef struct {
    /* RGB pixels to three planes that lie a plane_pitch apart, filled to that length; and back. */
    void (*split)(const uint8_t *pixels, size_t count, uint8_t *planes, size_t pitch);
    void (*join)(const uint8_t *planes, size_t pitch, size_t count, uint8_t *pixels);
    /* Reverses the order of pixels. Spills. */
    void (*mirror)(const uint8_t *pixels, size_t count, int channels, uint8_t *mirrored);
    void (*convert)(const Conversion *conversion, const uint8_t *values, size_t count, void *out);
    /* Orders what was streamed before later stores, such as the one that publishes a batch. */
    void (*fence)(void);

    /* Adds to `taps` what filter_columns needs. */
    void (*plan_columns)(ColumnTaps *taps, Arena *arena);
    /* The horizontal pass over one row of each plane: `taps->count` sums for each. */
    void (*filter_columns)(const ColumnTaps *taps, const uint8_t *planes, size_t pitch,
                           int channels, float *sums);
    /* The vertical pass, clamped to bytes. `count` is a multiple of COLUMN_GROUP. */
    void (*sum_rows)(const RowSum *sum, size_t count, uint8_t *values);
} Kernels;

/* A pitch for planes of `count` values that suits whole vectors. */
static inline size_t plane_pitch(size_t count) {
    return ROUND_UP(count, ARENA_SLACK);
}

/* The plain C table, with the entries that each level up to `simd` improves. */
Kernels kernels_for(SimdLevel simd);

void add_row_kernels(Kernels *kernels);
void add_row_kernels_avx2(Kernels *kernels);
void add_resize_kernels(Kernels *kernels);
void add_resize_kernels_avx2(Kernels *kernels);
