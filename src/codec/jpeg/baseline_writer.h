/* Writes the coefficients of a JPEG file as one baseline scan, with the standard Huffman codes. */
#pragma once

#include "base/bytes.h"
#include "codec/jpeg/libjpeg_support.h"

/* `source` has read `coefficients` through a LibjpegMemory. Replaces what `out` holds, and leaves
 * ARENA_SLACK readable bytes after it. False where baseline JPEG can't hold the same values. No
 * metadata is copied. */
bool baseline_write(j_decompress_ptr source, jvirt_barray_ptr *coefficients, Buffer *out);
