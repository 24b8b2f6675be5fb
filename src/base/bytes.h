/* Borrowed runs of bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/macros.h"

/* Bytes that someone else owns. Text in it has no final NUL. */
typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

/* For printf's "%.*s". */
#define BYTES_ARG(bytes) (int)(bytes).size, (const char *)(bytes).data

static inline Bytes bytes_of_text(const char *text) {
    return (Bytes){(const uint8_t *)text, strlen(text)};
}

static inline Bytes bytes_between(const void *start, const void *end) {
    return (Bytes){(const uint8_t *)start, (size_t)((const char *)end - (const char *)start)};
}

/* What follows the first `count` bytes; empty if there are fewer. */
static inline Bytes bytes_after(Bytes bytes, size_t count) {
    return count <= bytes.size ? (Bytes){bytes.data + count, bytes.size - count}
                               : (Bytes){bytes.data, 0};
}

static inline bool bytes_start_with(Bytes bytes, const void *prefix, size_t size) {
    return bytes.size >= size && (size == 0 || memcmp(bytes.data, prefix, size) == 0);
}

static inline bool bytes_equal(Bytes a, Bytes b) {
    return a.size == b.size && bytes_start_with(a, b.data, b.size);
}

static inline bool bytes_are(Bytes bytes, const char *text) {
    return bytes_equal(bytes, bytes_of_text(text));
}

/* Unaligned loads of stored integers. */
static inline uint16_t load_le16(const uint8_t *at) {
    return (uint16_t)(at[0] | at[1] << 8);
}

static inline uint32_t load_le32(const uint8_t *at) {
    return load_le16(at) | (uint32_t)load_le16(at + 2) << 16;
}

static inline uint64_t load_le64(const uint8_t *at) {
    return load_le32(at) | (uint64_t)load_le32(at + 4) << 32;
}

static inline uint16_t load_be16(const uint8_t *at) {
    return __builtin_bswap16(load_le16(at));
}

static inline uint32_t load_be32(const uint8_t *at) {
    return __builtin_bswap32(load_le32(at));
}
