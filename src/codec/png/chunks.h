/* Walks a PNG file's chunks, without checking their sums. */
#pragma once

#include <libdeflate.h>

#include "base/arena.h"

enum { PNG_FIRST_CHUNK = 8 };

typedef struct {
    const uint8_t *type;
    Bytes data;
} PngChunk;

/* The chunk at `*at`, which then moves behind it. False where the file ends first. */
bool png_next_chunk(Bytes file, size_t *at, PngChunk *chunk);

static inline bool png_chunk_is(PngChunk chunk, const char *type) {
    return memcmp(chunk.type, type, 4) == 0;
}

/* From an eXIf chunk, or from the EXIF and XMP that tools put in text chunks. */
int png_find_orientation(Bytes file, struct libdeflate_decompressor *inflater, Arena *arena);
