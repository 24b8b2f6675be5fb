#include "io/block_codec.h"

#include <brotli/decode.h>
#include <limits.h>
#include <lz4.h>
#include <lz4frame.h>
#include <snappy-c.h>
#include <stdlib.h>
#include <zstd.h>

#include "base/library.h"
#include "base/memory.h"
#include "io/decompress.h"

#define POINTER(name) __typeof__(name) *name /* NOLINT(bugprone-macro-parentheses) */
#define FUNCTION(name)                                                                             \
    { #name, offsetof(BlockDecompressor, name) }

struct BlockDecompressor {
    bool is_loaded[BLOCK_CODEC_COUNT];
    POINTER(snappy_uncompress);
    POINTER(BrotliDecoderDecompress);
    POINTER(LZ4_decompress_safe);
    POINTER(LZ4F_createDecompressionContext);
    POINTER(LZ4F_decompress);
    POINTER(LZ4F_freeDecompressionContext);
};

static const LibraryFunction SNAPPY_FUNCTIONS[] = {FUNCTION(snappy_uncompress)};
static const LibraryFunction BROTLI_FUNCTIONS[] = {FUNCTION(BrotliDecoderDecompress)};
static const LibraryFunction LZ4_FUNCTIONS[] = {
    FUNCTION(LZ4_decompress_safe), FUNCTION(LZ4F_createDecompressionContext),
    FUNCTION(LZ4F_decompress), FUNCTION(LZ4F_freeDecompressionContext)};

static const Library SNAPPY = {"snappy", "libsnappy", "libsnappy-dev", SNAPPY_FUNCTIONS,
                               COUNT_OF(SNAPPY_FUNCTIONS)};
static const Library BROTLI = {"brotli", "libbrotlidec", "libbrotli-dev", BROTLI_FUNCTIONS,
                               COUNT_OF(BROTLI_FUNCTIONS)};
static const Library LZ4 = {"lz4", "liblz4", "liblz4-dev", LZ4_FUNCTIONS, COUNT_OF(LZ4_FUNCTIONS)};

static bool decode_snappy(const BlockDecompressor *decoder, Bytes stored, void *out, size_t size) {
    size_t got = size;
    return decoder->snappy_uncompress((const char *)stored.data, stored.size, out, &got) ==
               SNAPPY_OK &&
           got == size;
}

static bool decode_gzip(const BlockDecompressor *decoder, Bytes stored, void *out, size_t size) {
    (void)decoder;
    Buffer inflated = {0};
    bool ok = gzip_inflate(stored, size + 1, &inflated) && inflated.size == size;
    if (ok)
        memcpy(out, inflated.data, size);
    buffer_free(&inflated);
    return ok;
}

static bool decode_brotli(const BlockDecompressor *decoder, Bytes stored, void *out, size_t size) {
    size_t got = size;
    return decoder->BrotliDecoderDecompress(stored.size, stored.data, &got, out) ==
               BROTLI_DECODER_RESULT_SUCCESS &&
           got == size;
}

static bool decode_zstd(const BlockDecompressor *decoder, Bytes stored, void *out, size_t size) {
    (void)decoder;
    return ZSTD_decompress(out, size, stored.data, stored.size) == size;
}

static bool decode_lz4(const BlockDecompressor *decoder, Bytes stored, void *out, size_t size) {
    return MAX(stored.size, size) <= INT_MAX &&
           decoder->LZ4_decompress_safe((const char *)stored.data, out, (int)stored.size,
                                        (int)size) == (int)size;
}

static bool decode_lz4_frame(const BlockDecompressor *decoder, Bytes stored, void *out,
                             size_t size) {
    LZ4F_dctx *context = NULL;
    decoder->LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
    size_t got = size;
    size_t wanted =
        decoder->LZ4F_decompress(must_have(context), out, &got, stored.data, &stored.size, NULL);
    decoder->LZ4F_freeDecompressionContext(context);
    return wanted == 0 && got == size;
}

static const struct {
    const char *name;
    bool (*decode)(const BlockDecompressor *decoder, Bytes stored, void *out, size_t size);
    const Library *library;
} CODECS[BLOCK_CODEC_COUNT] = {
    [BLOCK_PLAIN] = {"uncompressed", NULL, NULL},
    [BLOCK_SNAPPY] = {"Snappy", decode_snappy, &SNAPPY},
    [BLOCK_GZIP] = {"gzip", decode_gzip, NULL},
    [BLOCK_BROTLI] = {"Brotli", decode_brotli, &BROTLI},
    [BLOCK_ZSTD] = {"zstd", decode_zstd, NULL},
    [BLOCK_LZ4] = {"LZ4", decode_lz4, &LZ4},
    [BLOCK_LZ4_FRAME] = {"LZ4", decode_lz4_frame, &LZ4},
};

BlockDecompressor *block_decoder_create(void) {
    return NEW(BlockDecompressor);
}

void block_decoder_destroy(BlockDecompressor *decoder) {
    free(decoder);
}

bool block_decoder_load(BlockDecompressor *decoder, BlockCodec codec, Error *error) {
    const Library *library = CODECS[codec].library;
    if (!decoder->is_loaded[codec])
        decoder->is_loaded[codec] = !library || library_load(library, decoder, error);
    return decoder->is_loaded[codec];
}

const char *block_codec_name(BlockCodec codec) {
    return CODECS[codec].name;
}

bool block_decode(const BlockDecompressor *decoder, BlockCodec codec, Bytes stored, size_t size,
                  Arena *arena, Bytes *decoded, Error *error) {
    bool ok = stored.size == size || !size;
    *decoded = (Bytes){stored.data, size};
    if (size && CODECS[codec].decode) {
        uint8_t *out = arena_alloc(arena, size);
        decoded->data = out;
        ok = CODECS[codec].decode(decoder, stored, out, size);
    }
    return ok || FAIL(error, ERROR_DATA, "its %s data is damaged", CODECS[codec].name);
}
