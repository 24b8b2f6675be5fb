#include "io/zip_method.h"

#include <bzlib.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <stdlib.h>
#include <zstd.h>

enum { STORED = 0, DEFLATE = 8, BZIP2 = 12, LZMA = 14, ZSTD = 93 };

/* Each gives up to `size` bytes, which only the checksum vouches for. */
static Bytes read_stored(Bytes stored, size_t size, Arena *arena) {
    (void)arena;
    return (Bytes){stored.data, MIN(size, stored.size)};
}

static Bytes read_deflate(Bytes stored, size_t size, Arena *arena) {
    enum { GREATEST_RATIO = 1032 };
    size = MIN(size, stored.size * GREATEST_RATIO);
    struct inflate_state *state = arena_alloc(arena, sizeof *state);
    isal_inflate_init(state);
    uint8_t *out = arena_alloc(arena, size);
    state->next_in = (uint8_t *)stored.data;
    state->avail_in = stored.size;
    state->next_out = out;
    state->avail_out = size;
    bool is_damaged = isal_inflate_stateless(state) < ISAL_DECOMP_OK;
    return (Bytes){out, is_damaged ? 0 : MIN(state->total_out, size)};
}

static Bytes read_bzip2(Bytes stored, size_t size, Arena *arena) {
    char *out = arena_alloc(arena, size);
    unsigned got = size;
    int status = BZ2_bzBuffToBuffDecompress(out, &got, (char *)stored.data, stored.size, 0, 0);
    return (Bytes){(uint8_t *)out, status == BZ_OK ? got : 0};
}

/* A version, the length of the properties, those, and raw data that may lack an end mark. */
static Bytes read_lzma(Bytes stored, size_t size, Arena *arena) {
    enum { PROPERTIES_AT = 4, PROPERTIES_SIZE = 5 };
    lzma_filter filters[] = {{LZMA_FILTER_LZMA1, NULL}, {LZMA_VLI_UNKNOWN, NULL}};
    Bytes raw = bytes_after(stored, PROPERTIES_AT + PROPERTIES_SIZE);
    if (!raw.size || lzma_properties_decode(filters, NULL, stored.data + PROPERTIES_AT,
                                            PROPERTIES_SIZE) != LZMA_OK)
        return (Bytes){0};
    lzma_options_lzma *options = filters->options;
    options->dict_size = MIN(options->dict_size, MAX(size, LZMA_DICT_SIZE_MIN));
    uint8_t *out = arena_alloc(arena, size);
    lzma_stream stream = {
        .next_in = raw.data, .avail_in = raw.size, .next_out = out, .avail_out = size};
    lzma_ret status = lzma_raw_decoder(&stream, filters);
    if (status == LZMA_OK)
        status = lzma_code(&stream, LZMA_RUN);
    Bytes data = {out, status == LZMA_MEM_ERROR ? 0 : size - stream.avail_out};
    lzma_end(&stream);
    free(options);
    return data;
}

static Bytes read_zstd(Bytes stored, size_t size, Arena *arena) {
    uint8_t *out = arena_alloc(arena, size);
    size_t got = 0;
    while (got < size) {
        size_t frame = ZSTD_findFrameCompressedSize(stored.data, stored.size);
        size_t more = ZSTD_isError(frame)
                          ? frame
                          : ZSTD_decompress(out + got, size - got, stored.data, frame);
        if (ZSTD_isError(more))
            break;
        got += more;
        stored = bytes_after(stored, frame);
    }
    return (Bytes){out, got};
}

bool zip_decompress(unsigned method, Bytes stored, size_t size, uint32_t crc, Arena *arena,
                    Bytes *data, Error *error) {
    static Bytes (*const READERS[])(Bytes, size_t, Arena *) = {
        [STORED] = read_stored, [DEFLATE] = read_deflate, [BZIP2] = read_bzip2,
        [LZMA] = read_lzma,     [ZSTD] = read_zstd,
    };
    if (method >= COUNT_OF(READERS) || !READERS[method])
        return FAIL(error, ERROR_DATA,
                    "is compressed by method %u, and only deflate, bzip2, LZMA and zstd are read; "
                    "unpack the zip first",
                    method);
    *data = READERS[method](stored, size, arena);
    return (data->size == size && crc32_gzip_refl(0, data->data, size) == crc) ||
           FAIL(error, ERROR_DATA, "damaged: its checksum does not match");
}
