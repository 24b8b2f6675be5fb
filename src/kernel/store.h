/* How pixels are written into a batch row: flipped, cast, normalised and laid out. */
#pragma once

#include <stdbool.h>

#include "base/image.h"
#include "base/machine.h"
#include "base/tensor.h"

/* How 8-bit pixels are written: fmaf(value, scale, bias) for float types, unchanged for DTYPE_U8.
 * A scale of 1.0f / 255 with no bias gives exactly value / 255. The destination has no gaps and no
 * slack: not a byte outside it is touched. */
typedef struct {
    void *destination;
    DType dtype;
    Layout layout; /* DTYPE_U8 with LAYOUT_NHWC makes an Image */
    float scale[3], bias[3];
    bool flip_x, flip_y;
    bool is_final; /* nothing reads it soon, so it may bypass the cache */
    int row_pitch; /* if not 0, interleaved rows lie so many pixels apart; not for the plain path */

    /* The plain path has these in place of `scale` and `bias`, and also stores U16 and I64. */
    float largest; /* unless it is 0, values are first rounded, and held between 0 and this */
    const float *band_scales, *band_biases; /* for scale_value; NULL for none */
    float remainder;
} Store;

/* Batches of smaller images tend to fit in the cache, where their reader finds them. */
enum { LEAST_STREAMED_BYTES = 64 << 10 };

/* Whether an image of that size should bypass the cache. */
bool store_should_stream(const Store *store, size_t width, size_t height, size_t channels);

/* The Store that fills `image`, which has no gaps between rows. */
static inline Store store_into(const Image *image) {
    return (Store){.destination = image->pixels, .dtype = image->dtype, .layout = LAYOUT_NHWC};
}
