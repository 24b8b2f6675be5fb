#include "codec/measure.h"

#include <webp/decode.h>

#include "base/bounds.h"
#include "codec/codec.h"
#include "codec/png/chunks.h"

enum { FIRST_READ = 4096, GROWTH = 16 };

typedef struct {
    File *file;
    Decoder *decoder;
    bool apply_exif;
    Arena *arena;
    Bytes head;
    bool is_whole;
} Measuring;

static bool read_head(Measuring *self, uint64_t size, Error *error) {
    /* A server may not tell the size. */
    uint64_t known = file_size(self->file), had = self->head.size;
    size = known ? MIN(size, known) : size;
    if (size > LIMIT_SAMPLE_BYTES)
        return FAIL(error, ERROR_DATA, "it is larger than a sample may be");
    uint8_t *data = arena_alloc(self->arena, size);
    if (had)
        memcpy(data, self->head.data, had);
    size_t got;
    if (!file_read_some(self->file, had, data + had, size - had, &got, error))
        return false;
    self->head = (Bytes){data, had + got};
    self->is_whole = had + got < size || size == known;
    return true;
}

static bool open_bytes(const Measuring *self, Bytes bytes, Size *size, Error *error) {
    if (!decoder_open(self->decoder, bytes, (Bytes){0}, error))
        return false;
    const ImageFacts *facts = decoder_facts(self->decoder);
    *size = (Size){facts->width, facts->height};
    return true;
}

static bool measure_whole(Measuring *self, Size *size, Error *error) {
    while (!self->is_whole) {
        if (!read_head(self, MAX(file_size(self->file), GROWTH * self->head.size), error))
            return false;
    }
    return open_bytes(self, self->head, size, error);
}

/* Opening succeeds only once all that comes before the first scan is there. */
static bool measure_jpeg(Measuring *self, Size *size, Error *error) {
    while (!open_bytes(self, self->head, size, error)) {
        if (self->is_whole || !read_head(self, GROWTH * self->head.size, error))
            return false;
    }
    return true;
}

enum { CHUNK_START = 8, CHUNK_FRAME = 12 };

/* Writers cut the pixels into adjacent chunks of one length, so most can be jumped at once. */
static uint64_t jump_equal_chunks(File *file, uint64_t at, const uint8_t *start) {
    uint64_t length = CHUNK_FRAME + (uint64_t)load_be32(start);
    uint64_t last = at + ((file_size(file) - at) / length - 1) * length;
    uint8_t found[CHUNK_START];
    return file_read(file, last, found, sizeof found, &(Error){0}) &&
                   memcmp(found, start, sizeof found) == 0
               ? last
               : at;
}

/* Copies the file but for its pixels, since an orientation may follow them. */
static bool skim_png(const Measuring *self, Buffer *rest, Error *error) {
    uint64_t end = file_size(self->file), length;
    bool has_jumped = false;
    buffer_append(rest, self->head.data, PNG_FIRST_CHUNK);
    for (uint64_t at = PNG_FIRST_CHUNK; at + CHUNK_FRAME <= end; at += length) {
        uint8_t start[CHUNK_START];
        if (!file_read(self->file, at, start, sizeof start, error))
            return false;
        PngChunk chunk = {.type = start + 4};
        length = CHUNK_FRAME + (uint64_t)load_be32(start);
        if (length > end - at || png_chunk_is(chunk, "IEND"))
            break;
        if (!png_chunk_is(chunk, "IDAT")) {
            if (!file_read(self->file, at, buffer_extend(rest, length), length, error))
                return false;
        } else if (!has_jumped) {
            at = jump_equal_chunks(self->file, at, start);
            has_jumped = true;
        }
    }
    buffer_reserve(rest, rest->size + ARENA_SLACK);
    return true;
}

static bool measure_png(Measuring *self, Size *size, Error *error) {
    if (!self->apply_exif)
        return open_bytes(self, self->head, size, error);
    if (!file_size(self->file) || file_size(self->file) > LIMIT_SAMPLE_BYTES)
        return measure_whole(self, size, error);
    Buffer rest = {0};
    bool ok = skim_png(self, &rest, error) && open_bytes(self, buffer_bytes(&rest), size, error);
    buffer_free(&rest);
    return ok;
}

static bool measure_webp(Measuring *self, Size *size, Error *error) {
    enum { KIND_AT = 12, FLAGS_AT = 20, HAS_EXIF = 8, HAS_XMP = 4 };
    const uint8_t *head = self->head.data;
    bool may_turn = self->apply_exif && memcmp(head + KIND_AT, "VP8X", 4) == 0 &&
                    head[FLAGS_AT] & (HAS_EXIF | HAS_XMP);
    if (may_turn || !WebPGetInfo(head, self->head.size, &size->width, &size->height))
        return measure_whole(self, size, error);
    return true;
}

static const struct {
    const Codec *codec;
    bool (*measure)(Measuring *self, Size *size, Error *error);
} SHORTCUTS[] = {
    {&JPEG_CODEC, measure_jpeg}, {&PNG_CODEC, measure_png}, {&WEBP_CODEC, measure_webp}};

bool image_measure(File *file, Decoder *decoder, bool apply_exif, Arena *arena, Size *size,
                   Error *error) {
    Measuring self = {file, decoder, apply_exif, .arena = arena};
    if (!read_head(&self, FIRST_READ, error))
        return false;
    for (size_t i = 0; !self.is_whole && i < COUNT_OF(SHORTCUTS); i++) {
        if (SHORTCUTS[i].codec->matches(self.head))
            return SHORTCUTS[i].measure(&self, size, error);
    }
    return measure_whole(&self, size, error);
}
