/* The segments of a regular JPEG file. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"

enum { TABLE_SLOTS = 4, MAX_CODE_BITS = 16, SIXTEEN_ZEROS = 0xf0 /* a symbol */ };

/* A Huffman table as the file holds it: how many codes have each length, then their symbols. */
typedef Bytes CodeSpec;

typedef struct {
    CodeSpec specs[2][TABLE_SLOTS]; /* DC, then AC */
} CodeSlots;

/* Takes the segment that `rest` starts with. False if there is none. */
static inline bool take_segment(Bytes *rest, int *marker, Bytes *body) {
    if (rest->size < 4 || rest->data[0] != 0xff)
        return false;
    size_t length = load_be16(rest->data + 2);
    if (length < 2 || length > rest->size - 2)
        return false;
    *marker = rest->data[1];
    *body = (Bytes){rest->data + 4, length - 2};
    *rest = bytes_after(*rest, 2 + length);
    return true;
}

static inline void append_segment(Buffer *file, int marker, Bytes body) {
    size_t length = body.size + 2;
    buffer_append(file, (uint8_t[]){0xff, marker, length >> 8, length & 0xff}, 4);
    buffer_append(file, body.data, body.size);
}

/* From the body of a MARKER_DHT. */
static inline bool code_slots_read(CodeSlots *slots, Bytes body) {
    while (body.size > MAX_CODE_BITS) {
        int kind = body.data[0] >> 4, slot = body.data[0] & 15;
        size_t symbols = 0;
        for (int length = 1; length <= MAX_CODE_BITS; length++)
            symbols += body.data[length];
        size_t size = MAX_CODE_BITS + symbols;
        if (kind > 1 || slot >= TABLE_SLOTS || symbols > 256 || size >= body.size)
            return false;
        slots->specs[kind][slot] = (CodeSpec){body.data + 1, size};
        body = bytes_after(body, 1 + size);
    }
    return body.size == 0;
}
