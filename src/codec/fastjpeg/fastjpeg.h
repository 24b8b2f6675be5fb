/* Decodes regions of ordinary baseline JPEG files faster than libjpeg-turbo, to the same pixels.
 * It reports no errors: it declines what is unusual or damaged, and libjpeg-turbo then decides. */
#pragma once

#include "base/image.h"
#include "base/machine.h"
#include "codec/fastjpeg/excerpt.h"

/* For one thread at a time. */
typedef struct FastJpeg FastJpeg;

/* NULL where this level has no fast path. */
FastJpeg *fastjpeg_create(SimdLevel simd);
void fastjpeg_destroy(FastJpeg *decoder);

typedef struct {
    int width, height;
    int channels; /* 1 for a gray file, else 3 */
} FastJpegHeader;

/* False declines the file. Arguments are as for decoder_open. */
bool fastjpeg_open(FastJpeg *decoder, Bytes encoded, Bytes seek_entry, FastJpegHeader *header);

/* `region` in the file's own channels, valid until the next call. False declines the file. */
bool fastjpeg_read(FastJpeg *decoder, Rect region, Image *pixels);
/* The same for the image with its sides divided by `shrink` (2, 4 or 8) and rounded up, as
 * libjpeg-turbo scales it. */
bool fastjpeg_read_shrunk(FastJpeg *decoder, Rect region, int shrink, Image *pixels);
/* Does only the part of fastjpeg_read that finds the points. */
bool fastjpeg_excerpt(FastJpeg *decoder, Rect region, JpegExcerpt *excerpt);

/* The most bytes that the open file's gathered points can take; 0 where it has an entry, or is too
 * small to gain from points. */
size_t fastjpeg_all_points_size(const FastJpeg *decoder);
/* Before any read: has reads use the points that were gathered from the same file before, which are
 * borrowed and may be none, and add those of further rows. */
void fastjpeg_gather_points(FastJpeg *decoder, Bytes known);
/* They start with `known`, and are valid until the next read. */
Bytes fastjpeg_gathered_points(const FastJpeg *decoder);

/* Appends the seek index entry for a file, or nothing where it would be declined or gain nothing.
 * It ends the open file, and `encoded` is as for fastjpeg_open. */
void fastjpeg_build_seek_entry(FastJpeg *decoder, Bytes encoded, Buffer *entry);
