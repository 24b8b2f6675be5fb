/* The plain path, for images that aren't 8-bit photos: F32 pixels with any number of bands. */
#pragma once

#include "kernel/resize.h"

/* `image` itself if it is F32 already. */
Image plain_from(const Image *image, Arena *arena);

/* As resize_store, and as Pillow resizes floats: nothing is rounded or clamped. */
Image plain_resize(const Resize *resize, const Image *region, Arena *arena);

/* Flips and lays out the values as DTYPE_F32 or DTYPE_I64. The store's scale and bias don't apply.
 */
void plain_store(const Image *image, const Store *store);
