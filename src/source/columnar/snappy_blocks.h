/* Random access to Snappy data. Its compressors work in blocks of 64 KiB, and copy only from within
 * one, so a run of blocks decodes by itself. The format doesn't promise that: it is checked. */
#pragma once

#include "source/columnar/access.h"

/* `stored` is a whole, valid stream at `offset` in the file, and `places` are PLACE_PAGE or
 * PLACE_NULL, in rising order within what it decodes to. Each gets the fewest elements that give
 * its value, unless the blocks depend on each other. */
void snappy_narrow_places(Bytes stored, uint64_t offset, Place *places, size_t count);

/* Decodes the elements of a PLACE_BLOCKS. */
bool snappy_decode_blocks(TableAccess *access, Bytes elements, uint32_t size, Bytes *decoded);
