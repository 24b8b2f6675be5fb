/* Writes image files, for `pack` and `preview`. Both append to `out`. */
#pragma once

#include "base/error.h"
#include "base/image.h"

bool encode_jpeg(const Image *image, int quality, Buffer *out, Error *error);
bool encode_png(const Image *image, Buffer *out, Error *error);
