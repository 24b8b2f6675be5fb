/* Which source pixels make each resized pixel along one axis, and with what weights: Pillow's. */
#pragma once

#include "kernel/filter.h"
#include "kernel/sampling.h"

/* Of the pixels that `source_size` are resized to, `count` from `start` are wanted. */
typedef struct {
    int source_size;
    int start, count;
    Filter filter;
    double origin, step; /* resized pixel i starts at origin + i * step in the source */
} Axis;

static inline Axis horizontal_axis(const Resize *resize) {
    return (Axis){
        resize->source_width, resize->window.left,
        resize->window.width, resize->filter,
        resize->x.origin,     resize->x.step ?: (double)resize->source_width / resize->width};
}

static inline Axis vertical_axis(const Resize *resize) {
    return (Axis){
        resize->source_height, resize->window.top,
        resize->window.height, resize->filter,
        resize->y.origin,      resize->y.step ?: (double)resize->source_height / resize->height};
}

/* Each pass rounds to bytes, so their order shows. This is Pillow's. */
static inline bool runs_rows_first(const Resize *resize) {
    int64_t lost_rows = resize->source_height - resize->height;
    int64_t lost_columns = resize->source_width - resize->width;
    return lost_rows > MAX(2 * lost_columns, 0) && !filter_is_torchs(resize->filter);
}

Sampling axis_sampling(const Axis *axis);

/* The source pixels that the wanted ones depend on. Positions below count from its beginning. */
Interval axis_source_span(const Axis *axis);
Rect axes_source_region(Axis horizontal, Axis vertical);

/* For FILTER_NEAREST: the position that each wanted pixel shows. */
int32_t *axis_nearest(const Axis *axis, Arena *arena);

/* For floats: weights that are not rounded. */
typedef struct {
    int longest;
    int32_t *first, *length;
    double *weights; /* [count][longest] */
} ExactTaps;

ExactTaps exact_taps(const Axis *axis, Arena *arena);

/* The same for the plain path. With FILTER_NEAREST each pixel has one tap. */
typedef struct {
    int count, longest;
    int32_t *first, *length;
    float *weights; /* [count][longest] */
} FloatTaps;

FloatTaps float_taps(const Axis *axis, bool reversed, Arena *arena);

/* The horizontal pass works on groups of this many pixels. */
enum { COLUMN_GROUP = 16 };

/* For the horizontal pass: whole weights, and equally many taps for every pixel. A pixel's taps
 * pass the end of the span by one at most. */
typedef struct {
    int count;      /* a multiple of COLUMN_GROUP: the last pixel is repeated */
    int pair_count; /* of taps */
    int32_t *first;
    int16_t *high, *low; /* the two parts of each weight: [pair_count][count][2] */
    /* A sum may leave the range of a byte. Where none can, `low` is shifted up by SPARE_BITS, and
     * so are the sums, whose top byte is then the result. */
    bool clamps;
    /* Set by share_windows, or 0. */
    int pixels_per_window;
    int32_t *windows;
    uint32_t *picks;
} ColumnTaps;

ColumnTaps column_taps(const Axis *axis, bool reversed, Arena *arena);

/* Prepares for a loop that loads `size` bytes at windows[k] for the k-th `pixel_count` pixels, and
 * shuffles them by `picks` to get each pixel's first two taps as 16-bit words. False if a window
 * wouldn't hold four taps of every pixel. */
bool share_windows(ColumnTaps *taps, int pixel_count, int size, Arena *arena);

/* For the vertical pass. */
typedef struct {
    int count, longest;
    int32_t *first, *length;
    uint32_t *weights; /* each a spread_weight: [count][longest] */
    uint32_t *starts;  /* of each row's sums, with its weights' shortfalls */
    bool clamps;       /* a sum may leave the range of a byte */
} RowTaps;

RowTaps row_taps(const Axis *axis, Arena *arena);
