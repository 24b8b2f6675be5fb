#include "codec/png/chunks.h"

#include <ctype.h>

#include "codec/orientation.h"

enum { CHUNK_FRAME_SIZE = 12, LONGEST_TEXT = 1 << 20 };

bool png_next_chunk(Bytes file, size_t *at, PngChunk *chunk) {
    if (*at + CHUNK_FRAME_SIZE > file.size)
        return false;
    const uint8_t *start = file.data + *at;
    *chunk = (PngChunk){start + 4, {start + 8, load_be32(start)}};
    *at += CHUNK_FRAME_SIZE + chunk->data.size;
    return *at <= file.size;
}

/* What follows the first `count` of `separator`. */
static Bytes behind_fields(Bytes bytes, int count, uint8_t separator) {
    size_t at = 0;
    for (; count > 0 && at < bytes.size; at++)
        count -= bytes.data[at] == separator;
    return bytes_after(bytes, at);
}

static bool is_text_named(PngChunk chunk, const char *keyword) {
    return (png_chunk_is(chunk, "tEXt") || png_chunk_is(chunk, "zTXt") ||
            png_chunk_is(chunk, "iTXt")) &&
           bytes_start_with(chunk.data, keyword, strlen(keyword) + 1);
}

/* Empty where the chunk is zeroed or damaged. */
static Bytes text_of(PngChunk chunk, struct libdeflate_decompressor *inflater, Arena *arena) {
    if (!chunk.type)
        return chunk.data;
    Bytes text = behind_fields(chunk.data, 1, '\0');
    bool is_compressed = png_chunk_is(chunk, "zTXt");
    if (is_compressed) {
        text = bytes_after(text, 1); /* the method */
    } else if (png_chunk_is(chunk, "iTXt")) {
        is_compressed = text.size && text.data[0];
        text = behind_fields(bytes_after(text, 2), 2, '\0'); /* a language, and the keyword in it */
    }
    if (!is_compressed)
        return text;
    uint8_t *inflated = arena_alloc(arena, LONGEST_TEXT);
    size_t size;
    bool ok = libdeflate_zlib_decompress(inflater, text.data, text.size, inflated, LONGEST_TEXT,
                                         &size) == LIBDEFLATE_SUCCESS;
    return (Bytes){inflated, ok ? size : 0};
}

/* ImageMagick's "raw profile": three lines of heading, then hexadecimal digits. */
static Bytes decode_profile(Bytes text, Arena *arena) {
    if (!text.size)
        return text;
    text = behind_fields(text, 3, '\n');
    uint8_t *bytes = arena_calloc(arena, DIVIDE_UP(text.size, 2), 1);
    size_t digits = 0;
    for (size_t i = 0; i < text.size; i++) {
        int digit = text.data[i];
        if (!isxdigit(digit))
            continue;
        uint8_t *byte = &bytes[digits++ / 2];
        *byte = (uint8_t)(*byte << 4 | (isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10));
    }
    return (Bytes){bytes, digits / 2};
}

int png_find_orientation(Bytes file, struct libdeflate_decompressor *inflater, Arena *arena) {
    Bytes exif = {0};
    PngChunk profile = {0};
    PngChunk xmp = {0};
    PngChunk chunk;
    for (size_t at = PNG_FIRST_CHUNK;
         png_next_chunk(file, &at, &chunk) && !png_chunk_is(chunk, "IEND");) {
        if (png_chunk_is(chunk, "eXIf"))
            exif = chunk.data;
        else if (is_text_named(chunk, "exif"))
            exif = behind_fields(chunk.data, 1, '\0');
        else if (is_text_named(chunk, "Raw profile type exif"))
            profile = chunk;
        else if (is_text_named(chunk, "XML:com.adobe.xmp"))
            xmp = chunk;
    }
    if (!exif.size)
        exif = decode_profile(text_of(profile, inflater, arena), arena);
    return orientation_of_metadata(exif, text_of(xmp, inflater, arena));
}
