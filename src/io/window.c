#include "io/window.h"

#include <inttypes.h>

#include "base/arena.h"
#include "base/bounds.h"

enum { INPUT_STEP = 256 << 10 };

void window_close(Window *window) {
    file_close(window->file);
    input_close(window->input);
    buffer_free(&window->buffer);
    *window = (Window){0};
}

static bool check_size(Span span, Error *error) {
    if (span.size > LIMIT_SAMPLE_BYTES)
        return FAIL(error, ERROR_DATA,
                    "the record at byte %" PRIu64 " claims %" PRIu64
                    " bytes, and a sample may have 1 GiB; the file may be damaged",
                    span.offset, span.size);
    return true;
}

static bool fail_cut(uint64_t end, Span span, Error *error) {
    return FAIL(error, ERROR_DATA,
                "cut short: it ends at byte %" PRIu64 ", but a record runs to byte %" PRIu64
                "; copy it again",
                end, span_end(span));
}

static bool fill_from_file(Window *window, Span span, Error *error) {
    uint64_t offset = MIN(span.offset, file_size(window->file));
    size_t size = MIN(span.size, file_size(window->file) - offset);
    buffer_reserve(&window->buffer, size);
    window->bytes = (Bytes){window->buffer.data, size};
    window->offset = offset;
    return !size || file_read(window->file, offset, window->buffer.data, size, error);
}

/* The buffer grows only as bytes arrive, so a false length costs nothing. */
static bool fill_from_input(Window *window, Span span, Error *error) {
    if (!check_size((Span){window->needed_from, span_end(span) - window->needed_from}, error))
        return false;
    Buffer *buffer = &window->buffer;
    size_t spent = MIN(window->needed_from - window->offset, buffer->size);
    if (spent) {
        buffer->size -= spent;
        memmove(buffer->data, buffer->data + spent, buffer->size);
        window->offset += spent;
    }
    bool ok = true;
    for (size_t got = 1; ok && got && window->offset + buffer->size < span_end(span);) {
        buffer_reserve(buffer, buffer->size + INPUT_STEP + ARENA_SLACK);
        ok = input_read(window->input, buffer->data + buffer->size, INPUT_STEP, &got, error);
        buffer->size += ok ? got : 0;
    }
    window->bytes = buffer_bytes(buffer);
    return ok;
}

bool window_peek(Window *window, Span span, Bytes *bytes, Error *error) {
    if (!check_size(span, error))
        return false;
    if (span.offset < window->offset || span_end(span) > window->offset + window->bytes.size) {
        if (window->file && !fill_from_file(window, span, error))
            return false;
        if (window->input && !fill_from_input(window, span, error))
            return false;
    }
    size_t start = MIN(span.offset - window->offset, window->bytes.size);
    *bytes = (Bytes){start ? window->bytes.data + start : window->bytes.data,
                     MIN(span.size, window->bytes.size - start)};
    return true;
}

bool window_view(Window *window, Span span, Bytes *bytes, Error *error) {
    if (!window_peek(window, span, bytes, error))
        return false;
    return bytes->size == span.size || fail_cut(window->offset + window->bytes.size, span, error);
}

bool window_require(Window *window, Span span, Error *error) {
    Bytes bytes;
    if (!window->file)
        return window_view(window, span, &bytes, error);
    uint64_t size = file_size(window->file);
    return (span.offset <= size && span.size <= size - span.offset) || fail_cut(size, span, error);
}
