/* The decoding of one crop. A job heads its parcel, and is made from a frame that the parser has
 * checked. Only the points and the coded bits behind it may hold anything at all. This header also
 * compiles as CUDA. */
#pragma once

#include <stdbool.h>

#include "core/decode/batch.h"
#include "kernel/sampling.h"

enum { DECODE_CODE_BITS = 16, DECODE_LOOKUP_BITS = 10, DECODE_BLOCK_SIZE = 64 };
enum { DECODE_CLEARED_SIZE = 16 }; /* the bytes of an item of DECODE_CLEAR */

/* `limit` and `offset` are as in a Code of the fast path; `symbols` are the file's bytes. */
typedef struct {
    int32_t limit[DECODE_CODE_BITS], offset[DECODE_CODE_BITS];
    uint8_t symbols[256];
} DecodeCode;

typedef struct {
    uint32_t position; /* in the parcel's bits */
    int16_t predictors[3];
} DecodePoint;

/* The GPU's sine differs from libm's, so it makes only the weights that need none. */
typedef enum { TAPS_SENT, TAPS_TRIANGLE, TAPS_CUBIC } TapSource;

/* Its table has rows of `count` numbers: the first source pixel of each resized one, how many it
 * takes, and then each tap's weights. */
enum { TAPS_FIRST_ROW, TAPS_LENGTH_ROW, TAPS_WEIGHT_ROWS };

typedef struct {
    Sampling sampling;
    TapSource source;
    int32_t start, count; /* of the resized pixels that are wanted */
    int32_t origin;       /* the source pixel at which the region starts */
    int32_t longest;      /* no pixel has more taps */
    uint32_t table;       /* in the parcel if it is sent, else in scratch memory */
    bool is_flipped;
} DecodeAxis;

typedef struct {
    int32_t left, top, width, height;
} DecodeRect;

typedef struct {
    int32_t width, height, components;
    int32_t across, down; /* luma's blocks in an MCU */
    int32_t mcu_blocks, mcu_columns, restart_interval;
    uint32_t block_codings; /* two bits for each block of an MCU */
    DecodeRect region, mcus;
    bool mirrors_x, mirrors_y, swaps_axes; /* as in a JpegExcerpt */
    int32_t step, runs_across;             /* the MCUs of a run, and the runs in a row of `mcus` */

    DecodeAxis axes[2]; /* horizontal, vertical */
    int32_t first_axis, channels;

    uint32_t items[DECODE_STAGES];
    /* In the parcel. Each coding has a code for DC, then one for AC. */
    uint32_t codes, points, bits, last_word, size;
    /* In its scratch memory. RGB takes the coefficients' place, and the first pass the planes'. */
    uint32_t lookups, coefficients, planes[3], scratch_size;
    uint64_t scratch; /* where that starts, in the batch's */

    uint8_t quantisers[3][DECODE_BLOCK_SIZE]; /* in zigzag order */
} DecodeJob;

/* How many items of a stage each thread takes. Runs and blocks are long enough alone. */
HOST_AND_DEVICE uint32_t decode_thread_items(DecodeStage stage) {
    return stage >= DECODE_TAPS && stage <= DECODE_IDCT ? 1 : 8;
}

HOST_AND_DEVICE int upright_width(const DecodeJob *job) {
    return job->swaps_axes ? job->region.height : job->region.width;
}

HOST_AND_DEVICE const void *decode_part(const DecodeJob *job, uint32_t offset) {
    return (const uint8_t *)job + offset;
}
