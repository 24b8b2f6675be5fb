/* What a resize is to do, and which part of a warp. */
#pragma once

#include "base/image.h"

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

/* The source pixels that the window depends on. */
Rect resize_source_region(const Resize *resize);

/* For making only part of a warped image, to the same bytes. Zeroed, both images are whole. */
typedef struct {
    Size whole;                  /* the warped image */
    int left, top;               /* of the target in that */
    int source_left, source_top; /* of the source, which covers warp_source_region */
} WarpPart;
