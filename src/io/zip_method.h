/* The compressions of a zip's members. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* The `size` bytes of a member that is stored by `method`, checked against their CRC-32. `stored`
 * may run past the member's end. `data` borrows from it or from `arena`. Errors give the cause
 * alone. */
bool zip_decompress(unsigned method, Bytes stored, size_t size, uint32_t crc, Arena *arena,
                    Bytes *data, Error *error);
