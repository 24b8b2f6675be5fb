/* The plain path, for images that aren't 8-bit photos: any number of bands of any type, which are
 * worked on as floats. The bytes are the same at every SimdLevel. */
#pragma once

#include "kernel/resize.h"

/* `image` as F32; itself if it is that already. */
Image plain_from(SimdLevel simd, const Image *image, Arena *arena);

/* As image_store. */
void plain_store(SimdLevel simd, const Image *image, const Store *store, Arena *scratch);

/* As resize_store, with Pillow's weights. Nothing is rounded between the two passes. */
void plain_resize_store(SimdLevel simd, const Resize *resize, const Image *region,
                        const Store *store, Arena *scratch);
