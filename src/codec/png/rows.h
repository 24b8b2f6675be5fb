/* The pixels of an ordinary PNG file: 8 bits a sample, not interlaced. Inflating them at once with
 * libdeflate is much faster than libpng's zlib, a row at a time. */
#pragma once

#include <libdeflate.h>

#include "codec/raster.h"

/* Completes `raster`, whose format and area are the file's own. False where anything is irregular:
 * libpng then decides. */
bool png_read_plain_rows(Bytes file, struct libdeflate_decompressor *inflater, Arena *arena,
                         Raster *raster);
