/* The fused pass: resize as Pillow does, flip, cast, normalise and lay out, straight into a batch
 * row. Scratch memory comes from the arena. */
#pragma once

#include <stdbool.h>

#include "base/image.h"
#include "base/machine.h"
#include "base/tensor.h"

/* How 8-bit pixels are written: value * scale + bias for float types, unchanged for DTYPE_U8.
 * The destination has no gaps and no slack: not a byte outside it is touched. */
typedef struct {
    void *destination;
    DType dtype;
    Layout layout; /* DTYPE_U8 with LAYOUT_NHWC makes an Image */
    float scale[3], bias[3];
    bool flip_x, flip_y;
    bool is_final; /* nothing reads it soon, so it may bypass the cache */
} Store;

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

/* `region` holds exactly those pixels. The bytes are the same at every SimdLevel. */
void resize_store(SimdLevel simd, const Resize *resize, const Image *region, const Store *store,
                  Arena *scratch);

/* The same without resizing. */
void image_store(SimdLevel simd, const Image *image, const Store *store, Arena *scratch);
