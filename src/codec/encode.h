/* Writes image files. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/image.h"

/* Both append to `out`, and leave it as it was after a failure. */
bool encode_jpeg(const Image *image, int quality, Buffer *out, Error *error);
bool encode_png(const Image *image, Buffer *out, Error *error);

/* Without loss, for any image, and for a mask's I64 indices: as PNG where that holds the values,
 * and else as .npy. */
bool encode_exactly(const Image *image, Arena *arena, Buffer *out, Error *error);

/* Fills `target` with what decoding the JPEG file of `source` gives. It has the size and channels
 * of `source`, and may be the same image. */
bool encode_jpeg_and_back(const Image *source, int quality, const Image *target, Error *error);
