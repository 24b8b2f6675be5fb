/* The fused pass: resize as Pillow does, flip, cast, normalise and lay out, straight into a batch
 * row. Scratch memory comes from the arena. */
#pragma once

#include "kernel/filter.h"
#include "kernel/store.h"

/* Part of an image at a smaller scale: each pixel is the mean of `divisor` x `divisor`. */
typedef struct {
    Image pixels;
    int divisor;
    int left, top; /* the corner of `pixels`, in pixels of the full image; it may lie outside */
} ShrunkImage;

/* `region` holds exactly the pixels of resize_source_region. The bytes are Pillow 13's, at every
 * SimdLevel and for any window. */
void resize_store(SimdLevel simd, const Resize *resize, const Image *region, const Store *store,
                  Arena *scratch);
/* Nearly the same from a shrunk image that covers those pixels. Not for FILTER_NEAREST. */
void resize_store_shrunk(SimdLevel simd, const Resize *resize, const ShrunkImage *shrunk,
                         const Store *store, Arena *scratch);
