/* Stores an image that needs no resize. */
#pragma once

#include "kernel/store.h"

/* The bytes are the same at every SimdLevel. */
void image_store(SimdLevel simd, const Image *image, const Store *store, Arena *scratch);

/* Finishes `bytes`, which are what `store` would give with DTYPE_U8, so it heeds no flips. The
 * destination has the sides of `padded`, with zeros at the bottom and right. */
void store_cast(SimdLevel simd, const uint8_t *bytes, Size size, int channels, Size padded,
                const Store *store);
