/* The compressions of blocks whose decoded size is known, such as a table's pages. Libraries that
 * nothing else uses are loaded on first need. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef enum {
    BLOCK_PLAIN,
    BLOCK_SNAPPY,
    BLOCK_GZIP,
    BLOCK_BROTLI,
    BLOCK_ZSTD,
    BLOCK_LZ4,
    BLOCK_LZ4_FRAME,
    BLOCK_CODEC_COUNT,
} BlockCodec;

/* The libraries' functions. Once its codecs are loaded, threads and children may share it. */
typedef struct BlockDecompressor BlockDecompressor;

BlockDecompressor *block_decoder_create(void);
void block_decoder_destroy(BlockDecompressor *decoder);
bool block_decoder_load(BlockDecompressor *decoder, BlockCodec codec, Error *error);

const char *block_codec_name(BlockCodec codec);

/* It is an error unless `stored` holds exactly `size` bytes. `decoded` borrows from `stored` or
 * from `arena`. The error gives the cause alone. */
bool block_decode(const BlockDecompressor *decoder, BlockCodec codec, Bytes stored, size_t size,
                  Arena *arena, Bytes *decoded, Error *error);
