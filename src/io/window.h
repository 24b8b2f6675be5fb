/* A window on bytes that lie in memory, in a file, or in an input that is read in order, so that
 * one parser serves records, indexing and streams. Errors give the cause alone. */
#pragma once

#include "io/file.h"
#include "io/input.h"

typedef struct {
    uint64_t offset, size;
} Span;

static inline uint64_t span_end(Span span) {
    return span.offset + span.size;
}

/* Set `bytes`, `file` or `input`, and zero the rest. It owns the last two. */
typedef struct {
    Bytes bytes;
    File *file;
    Input *input;
    bool keeps_all; /* of an input, so that it can be read from the start again */

    uint64_t offset, needed_from;
    Buffer buffer;
} Window;

void window_close(Window *window);

/* Lets the bytes before `offset` go. They must not be asked for again. */
static inline void window_release(Window *window, uint64_t offset) {
    if (!window->keeps_all)
        window->needed_from = offset;
}

/* The bytes of `span`, or as many as come before the end. Unless they are in memory, they last
 * only until the next call. */
bool window_peek(Window *window, Span span, Bytes *bytes, Error *error);
/* The same, where ending early is an error. */
bool window_view(Window *window, Span span, Bytes *bytes, Error *error);
/* Fails if the bytes end before `span` does, without reading a file. */
bool window_require(Window *window, Span span, Error *error);
