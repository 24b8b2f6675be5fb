/* Gzip data that is in memory. */
#pragma once

#include "base/bytes.h"

static inline bool gzip_starts(Bytes data) {
    return bytes_start_with(data, "\x1f\x8b\x08", 3);
}

/* Appends what can be inflated, until `out` holds `limit` bytes. True if that was all of it. */
bool gzip_inflate(Bytes gzipped, uint64_t limit, Buffer *out);
