/* Whole numbers in groups of 7 bits, the lowest first. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"

enum { VARINT_MAX_SIZE = 10 };

/* Returns the end. */
static inline uint8_t *varint_store(uint8_t *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at = (uint8_t)value;
    return at + 1;
}

static inline void varint_append(Buffer *buffer, uint64_t value) {
    uint8_t bytes[VARINT_MAX_SIZE];
    buffer_append(buffer, bytes, varint_store(bytes, value) - bytes);
}

static inline bool varint_take(Bytes *rest, uint64_t *value) {
    *value = 0;
    for (size_t i = 0; i < rest->size && i < VARINT_MAX_SIZE; i++) {
        *value |= (uint64_t)(rest->data[i] & 0x7f) << (7 * i);
        if (rest->data[i] < 0x80) {
            *rest = bytes_after(*rest, i + 1);
            return true;
        }
    }
    return false;
}

/* Bytes after their number. */
static inline void varint_append_bytes(Buffer *buffer, Bytes bytes) {
    varint_append(buffer, bytes.size);
    buffer_append(buffer, bytes.data, bytes.size);
}

static inline bool varint_take_bytes(Bytes *rest, Bytes *bytes) {
    uint64_t size;
    if (!varint_take(rest, &size) || size > rest->size)
        return false;
    *bytes = (Bytes){rest->data, size};
    *rest = bytes_after(*rest, size);
    return true;
}

/* Makes signed numbers of small size small. */
static inline uint64_t zigzag_fold(int64_t value) {
    return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t zigzag_unfold(uint64_t value) {
    return (int64_t)(value >> 1) ^ -(int64_t)(value & 1);
}
