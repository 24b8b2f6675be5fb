/* The pixels of an ordinary PNG file: whole bytes a sample, not interlaced. They are inflated at
 * once with libdeflate, which libpng can't use. docs/images.md has what that gains. */
#pragma once

#include <libdeflate.h>

#include "codec/raster.h"

enum { PNG_LARGEST_PLAIN_PIXEL = 4 }; /* in bytes */

/* Completes `raster`, whose format and area are the file's own. False where anything is irregular:
 * libpng then decides. */
bool png_read_plain_rows(Bytes file, struct libdeflate_decompressor *inflater, Arena *arena,
                         Raster *raster);
