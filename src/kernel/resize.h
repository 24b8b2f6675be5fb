/* The fused pass: resize as Pillow does, flip, cast, normalise and lay out, straight into a batch
 * row. Scratch memory comes from the arena. */
#pragma once

#include "kernel/store.h"

typedef enum {
    FILTER_NEAREST,
    FILTER_BILINEAR,
    FILTER_BICUBIC,
    FILTER_LANCZOS,
    FILTER_BOX,
    FILTER_HAMMING,
    FILTER_OPENCV_BILINEAR, /* two taps, however far it shrinks: within 1 of OpenCV's */
    /* As PyTorch resizes tensors of bytes: with weights of 16 bits, and always across first. */
    FILTER_TORCH_BILINEAR,
    FILTER_TORCH_BICUBIC,
    FILTER_TORCH_LANCZOS,
} Filter;

static inline bool filter_is_torchs(Filter filter) {
    return filter >= FILTER_TORCH_BILINEAR;
}

/* Along one axis, a place lies at origin + step * place in the image that it came from. */
typedef struct {
    double origin, step;
} AxisMap;

/* An image is resized whole, but only `window` of the result is computed. */
typedef struct {
    int source_width, source_height;
    int width, height;
    Rect window;
    Filter filter;
    /* Unless they are zeroed, these place the result in the source, where it would else span it.
     * Its pixels' centres must lie inside. Not for FILTER_NEAREST or FILTER_BOX. */
    AxisMap x, y;
} Resize;

/* Part of an image at a smaller scale: each pixel is the mean of `divisor` x `divisor`. */
typedef struct {
    Image pixels;
    int divisor;
    int left, top; /* the corner of `pixels`, in pixels of the full image; it may lie outside */
} ShrunkImage;

/* The source pixels that the window depends on. */
Rect resize_source_region(const Resize *resize);

/* `region` holds exactly those pixels. The bytes are Pillow 13's, at every SimdLevel and for any
 * window. */
void resize_store(SimdLevel simd, const Resize *resize, const Image *region, const Store *store,
                  Arena *scratch);
/* Nearly the same from a shrunk image that covers those pixels. Not for FILTER_NEAREST. */
void resize_store_shrunk(SimdLevel simd, const Resize *resize, const ShrunkImage *shrunk,
                         const Store *store, Arena *scratch);
