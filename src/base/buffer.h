/* A run of bytes that grows. */
#pragma once

#include "base/bytes.h"

/* Owns its bytes, and is empty when zeroed. Setting `size` to 0 keeps the capacity. Growing moves
 * `data`, and leaves a NUL behind `size`. It also serves as a growing array of any one type. */
typedef struct {
    uint8_t *data;
    size_t size, capacity;
} Buffer;

/* Makes room for `size` bytes in all. */
void buffer_reserve(Buffer *buffer, size_t size);
/* Adds `size` unset bytes and returns them. */
void *buffer_extend(Buffer *buffer, size_t size) __attribute__((returns_nonnull));
void buffer_append(Buffer *buffer, const void *data, size_t size);
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_free(Buffer *buffer);

static inline Bytes buffer_bytes(const Buffer *buffer) {
    return (Bytes){buffer->data, buffer->size};
}
