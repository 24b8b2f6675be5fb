/* The inner loops of this layer, one table for each SimdLevel. Every level gives the bytes that
 * plain C gives. An entry may read ARENA_SLACK bytes past its input; it writes past its output only
 * where it says so. */
#pragma once

#include "base/machine.h"
#include "base/macros.h"
#include "kernel/color_table.h"
#include "kernel/gray.h"
#include "kernel/taps.h"

/* For a body that is compiled once for each constant that its callers pass. */
#define SPECIALISED static inline __attribute__((always_inline))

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

/* The plain path's rows of floats have room for this many more, which its loops may write. */
enum { PLAIN_RUN = 16 };

/* A weighted sum of neighbouring rows of an Image. */
typedef struct {
    const uint8_t *first;
    ptrdiff_t stride;
    DType dtype;
    const float *weights;
    int length;
} PlainSum;

/* How a run of floats is stored, with the members of a Store that have these names. */
typedef struct {
    DType dtype;
    float largest;
    const float *scales, *biases; /* or NULL. Value i has those at i * step */
    size_t step;                  /* 1, or 0 for PLAIN_RUN that are equal */
    float remainder;
    bool streams;
} PlainCast;

enum { HSV_BLOCK = 128, HSV_HUES = 180, HSV_GAIN_SHIFT = 16 };

typedef struct {
    int hue;               /* what is added, from 0 to under HSV_HUES */
    int saturation, value; /* factors, with HSV_GAIN_SHIFT bits of fraction */
} HsvChange;

/* A warp works on runs of this many pixels of a target row. */
enum { WARP_RUN = 32 };

/* Where a run's pixels lie in the source: `dx` and `dy` past a whole position. */
typedef struct {
    int32_t column[WARP_RUN], row[WARP_RUN];
    ptrdiff_t offset[WARP_RUN]; /* of that position, in bytes */
    double dx[WARP_RUN], dy[WARP_RUN];
    bool is_between_columns, is_between_rows; /* any `dx`, or any `dy`, is above 0 */
} WarpPoints;

typedef struct {
    const double *matrix; /* as in Warp */
    WarpPart part;
    Image source;
    double origin;   /* taken from both coordinates of a point inside the source */
    int outside_row; /* any other point is put at the start of this row */
} WarpMap;

/* One row of the 4 x 4 pixels around each point, by channel. A word holds four values, from the
 * column before the point's in its lowest byte. */
typedef uint32_t WarpQuads[3][WARP_RUN];

/* Which of the four rows have any weight. */
static inline Interval warp_rows(const WarpPoints *points, Filter filter) {
    if (!points->is_between_rows)
        return (Interval){1, 2};
    return filter == FILTER_BILINEAR ? (Interval){1, 3} : (Interval){0, 4};
}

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

    /* The plain path's vertical pass, which also widens, and its horizontal one. */
    void (*weigh_rows)(const PlainSum *sum, size_t count, float *out);
    void (*weigh_pixels)(const FloatTaps *taps, const float *pixels, size_t bands, float *out);
    /* May fill planes up to the next multiple of PLAIN_RUN. */
    void (*split_bands)(const float *pixels, size_t count, size_t bands, float *planes,
                        size_t pitch);
    void (*cast_values)(const PlainCast *cast, const float *values, size_t count, void *out);

    /* `out` may be `pixels`. */
    void (*look_up)(const ColorTable *table, const uint8_t *pixels, size_t count, int channels,
                    uint8_t *out);
    /* base + factor * (value - base), clamped and truncated. `out` may be `values`. */
    void (*blend)(const uint8_t *base, const uint8_t *values, size_t count, float factor,
                  uint8_t *out);
    void (*gray)(const uint8_t *planes, size_t pitch, size_t count, uint8_t *grays);
    /* Adds `shift` to the 8-bit hues. Changes the planes up to a plane_pitch of `count`. */
    void (*turn_hue)(uint8_t *planes, size_t pitch, size_t count, uint8_t shift);
    /* Through OpenCV's 8-bit HSV. Changes the planes up to a multiple of HSV_BLOCK. */
    void (*change_hsv)(uint8_t *planes, size_t pitch, size_t count, HsvChange change);
    /* Pillow's SMOOTH filter, for values whose eight neighbours exist. */
    void (*smooth)(const uint8_t *values, ptrdiff_t stride, int channels, size_t count,
                   uint8_t *out);

    /* For the run that starts at (x, y) in the target. */
    void (*locate)(const WarpMap *map, int x, int y, WarpPoints *points);
    /* From the row that lies `down` below each point's. It must be readable, even outside. */
    void (*gather)(const Image *source, const WarpPoints *points, int down, WarpQuads quads);
    /* Fills a run of each plane. `rows` begin one above the points. It reads those within
     * warp_rows only. */
    void (*sample)(const WarpPoints *points, Filter filter, WarpQuads rows[4], int channels,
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
void add_plain_kernels(Kernels *kernels);
void add_plain_kernels_avx2(Kernels *kernels);
void add_color_kernels(Kernels *kernels);
void add_color_kernels_avx2(Kernels *kernels);
void add_color_kernels_avx512(Kernels *kernels);
void add_warp_kernels(Kernels *kernels);
void add_warp_kernels_avx2(Kernels *kernels);
void add_warp_kernels_avx512(Kernels *kernels);
