/* Turns a TIFF file's decompressed samples into pixels, as Pillow does. */
#pragma once

#include "codec/tiff/format.h"

/* `in` holds every sample of `width` pixels or, of separate planes, those of `plane`. */
void tiff_unpack_row(const Samples *samples, const uint8_t *in, int plane, size_t width,
                     uint8_t *out);

/* Makes plain colours of premultiplied and YCbCr ones, in place, once all rows are unpacked.
 * `channels` are those that the image is wanted in. */
void tiff_finish_colors(const Samples *samples, const Raster *raster, int channels);
