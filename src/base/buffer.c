#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

/* Holds the final NUL, and saves a small buffer from growing at each append. */
enum { SPARE_BYTES = 64 };

void buffer_reserve(Buffer *buffer, size_t size) {
    if (buffer->data && size < buffer->capacity)
        return;
    buffer->capacity = MAX(size + SPARE_BYTES, buffer->capacity + buffer->capacity / 2);
    buffer->data = must_realloc(buffer->data, buffer->capacity, 1);
}

void *buffer_extend(Buffer *buffer, size_t size) {
    buffer_reserve(buffer, buffer->size + size);
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
    return buffer->data + buffer->size - size;
}

void buffer_append(Buffer *buffer, const void *data, size_t size) {
    void *end = buffer_extend(buffer, size);
    if (size)
        memcpy(end, data, size);
}

void buffer_format(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf(buffer_extend(buffer, length), (size_t)length + 1, format, arguments);
    va_end(arguments);
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}
