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
} Filter;

/* An image is resized whole, but only `window` of the result is computed. */
typedef struct {
    int source_width, source_height;
    int width, height;
    Rect window;
    Filter filter;
} Resize;

/* The source pixels that the window depends on. */
Rect resize_source_region(const Resize *resize);

/* `region` holds exactly those pixels. The bytes are the same at every SimdLevel, for any window,
 * and within 1 of Pillow's; FILTER_NEAREST gives Pillow's exactly. */
void resize_store(SimdLevel simd, const Resize *resize, const Image *region, const Store *store,
                  Arena *scratch);
