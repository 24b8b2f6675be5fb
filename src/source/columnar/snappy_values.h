/* Random access to Snappy data. It is a series of elements, each literal bytes or a copy of earlier
 * ones, and can be entered at any literal byte that no later copy reaches behind. Compressors work
 * in blocks of 64 KiB, so there is one that near, and for a photo it is mostly the first byte. */
#pragma once

#include "source/columnar/access.h"

/* `stored` is a whole, valid stream at `offset` in the file, and `places` are PLACE_PAGE or
 * PLACE_NULL, in rising order within what it decodes to. Each gets the fewest stored bytes that
 * give its value, unless those start more than a block before it. */
void snappy_narrow_places(Bytes stored, uint64_t offset, ValuePlace *places, size_t count);

/* Decodes the stored bytes of a PLACE_SNAPPY. libsnappy starts only at an element, and behind a
 * size, which would take two more copies of whole blocks. */
bool snappy_decode_value(TableAccess *access, Bytes stored, const ValuePlace *place, Bytes *value);
