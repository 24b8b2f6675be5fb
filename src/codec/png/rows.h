/* The pixels of an ordinary PNG file: whole bytes a sample, not interlaced. They are inflated at
 * once with libdeflate, which libpng can't use. One thread's microseconds a file from memory,
 * best of 30 rounds, without chunk sums, on a shared Xeon (zlib 1.2.13, libdeflate 1.14):
 *                                  here   libpng 1.6.39   libspng 0.7.3
 *   50 ImageNet photos as RGB      1860   4740            5260
 *   6 VOC masks, with palettes       40    219             144
 *   50 16-bit gray of 640x480      2130   4290            4530 */
#pragma once

#include <libdeflate.h>

#include "codec/raster.h"

enum { PNG_LARGEST_PLAIN_PIXEL = 4 }; /* in bytes */

/* Completes `raster`, whose format and area are the file's own. False where anything is irregular:
 * libpng then decides. */
bool png_read_plain_rows(Bytes file, struct libdeflate_decompressor *inflater, Arena *arena,
                         Raster *raster);
