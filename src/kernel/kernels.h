/* The inner loops of this layer, one table for each SimdLevel. Every level gives the bytes that
 * plain C gives. An entry may read ARENA_SLACK bytes past its input; it writes past its output only
 * where it says so. */
#pragma once

#include "base/macros.h"
#include "kernel/color.h"
#include "kernel/taps.h"

enum { CACHE_LINE = 64 };

/* How a run of values becomes floats: value i is fmaf(value * gain, scale[i % 3], bias[i % 3]). */
typedef struct {
    DType dtype;
    float gain, scale[3], bias[3];
    bool streams; /* the output may bypass the cache; Kernels.fence must follow */
} Conversion;

/* A weighted sum of rows, as one row of RowTaps describes it. */
typedef struct {
    const Spread **rows;
    const uint32_t *weights;
    int length;
    uint32_t start;
    bool clamps;
} RowSum;

/* A warp works on runs of this many pixels of a target row. */
enum { WARP_RUN = 32 };

/* Where a run's pixels lie in the source: `dx` and `dy` past a whole position. */
typedef struct {
    int32_t column[WARP_RUN], row[WARP_RUN];
    float dx[WARP_RUN], dy[WARP_RUN];
} WarpPoints;

typedef struct {
    const double *matrix; /* as in Warp */
    int width, height;    /* of the source */
    double origin;        /* taken from both coordinates of a point inside the source */
    int outside_row;      /* any other point is put at the start of this row */
} WarpMap;

enum { WARP_SHIFT = 14 };

/* A warp truncates its sums, as Pillow does. They start from this, so that a whole number which
 * rounding errors left a little low stays whole. */
static const float WARP_MARGIN = 0x1p-10F;

/* Weights for the square of `size` x `size` pixels around each point. */
typedef struct {
    int size;                       /* 2, or 4 to begin a pixel further up and left */
    int16_t across[2][WARP_RUN][2]; /* by pair of columns; a weight of 1 is 1 << WARP_SHIFT */
    float down[4][WARP_RUN];        /* by row; divided by 1 << WARP_SHIFT */
} WarpWeights;

typedef struct {
    /* RGB pixels to three planes that lie `pitch` apart, and back. A split may write each plane up
     * to a plane_pitch of `count`. */
    void (*split)(const uint8_t *pixels, size_t count, uint8_t *planes, size_t pitch);
    void (*join)(const uint8_t *planes, size_t pitch, size_t count, uint8_t *pixels);
    /* Reverses the order of pixels. May write ARENA_SLACK bytes too many. */
    void (*mirror)(const uint8_t *pixels, size_t count, int channels, uint8_t *mirrored);
    void (*convert)(const Conversion *conversion, const uint8_t *values, size_t count, void *out);
    /* Orders what was streamed before later stores, such as the one that publishes a batch. */
    void (*fence)(void);

    /* Adds to `taps` what filter_columns needs. */
    void (*plan_columns)(ColumnTaps *taps, Arena *arena);
    /* The horizontal pass over one row of each plane: `taps->count` values for each. */
    void (*filter_columns)(const ColumnTaps *taps, const uint8_t *planes, size_t pitch,
                           int channels, Spread *values);
    /* `count` is a multiple of COLUMN_GROUP. */
    void (*spread)(const uint8_t *bytes, size_t count, Spread *values);
    /* The vertical pass, clamped to bytes. `count` is a multiple of COLUMN_GROUP. */
    void (*sum_rows)(const RowSum *sum, size_t count, uint8_t *values);
    /* sum_rows from value `from` on, and convert, in one loop whose arithmetic hides behind the
     * stores. For one plane of a conversion that streams. NULL where nothing streams. */
    void (*stream_rows)(const RowSum *sum, size_t from, size_t count, const Conversion *conversion,
                        void *out);

    /* `out` may be `pixels`. */
    void (*look_up)(const ColorTable *table, const uint8_t *pixels, size_t count, int channels,
                    uint8_t *out);
    /* base + factor * (value - base), clamped and truncated. `out` may be `values`. */
    void (*blend)(const uint8_t *base, const uint8_t *values, size_t count, float factor,
                  uint8_t *out);
    void (*gray)(const uint8_t *planes, size_t pitch, size_t count, uint8_t *grays);
    /* Adds `shift` to the 8-bit hues. Changes the planes up to a plane_pitch of `count`. */
    void (*turn_hue)(uint8_t *planes, size_t pitch, size_t count, uint8_t shift);
    /* Pillow's SMOOTH filter, for values whose eight neighbours exist. */
    void (*smooth)(const uint8_t *values, ptrdiff_t stride, int channels, size_t count,
                   uint8_t *out);

    /* For the run that starts at (x, y) in the target. */
    void (*locate)(const WarpMap *map, int x, int y, WarpPoints *points);
    void (*weigh_points)(const WarpPoints *points, Filter filter, WarpWeights *weights);
    /* Fills a run of each plane. Every square must be readable, even outside the source. */
    void (*sample)(const Image *source, const WarpPoints *points, const WarpWeights *weights,
                   uint8_t *planes, size_t pitch);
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
void add_resize_kernels_avx512(Kernels *kernels);
void add_color_kernels(Kernels *kernels);
void add_color_kernels_avx2(Kernels *kernels);
void add_color_kernels_avx512(Kernels *kernels);
void add_warp_kernels(Kernels *kernels);
void add_warp_kernels_avx2(Kernels *kernels);
