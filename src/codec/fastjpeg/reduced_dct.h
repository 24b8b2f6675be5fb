/* The inverse DCTs that give 4x4, 2x2 or 1 sample for a block, as libjpeg-turbo's do when it
 * scales. For AVX2. */
#pragma once

#include "codec/fastjpeg/inverse_dct.h"

/* For each sample of a side of 2, and of 4, every frequency's weight in units of 2^-13. They are
 * negated, since 2^15 has no place in 16 bits. */
static const int16_t REDUCING_WEIGHTS[2][4][BLOCK_SIDE] = {
    {{-32768, -29692, 0, 10426, 0, -6967, 0, 5906}, {-32768, 29692, 0, -10426, 0, 6967, 0, -5906}},
    {{-16384, -20995, -15137, -7373, 0, 4926, 6270, 4176},
     {-16384, -8697, 15137, 17799, 0, -11893, -6270, 1730},
     {-16384, 8697, 15137, -17799, 0, 11893, -6270, -1730},
     {-16384, 20995, -15137, 7373, 0, -4926, 6270, -4176}},
};

/* No sum overflows, here or in libjpeg-turbo, while coefficients and the first pass's results are
 * no wider than this. Those of real images are one bit narrower. */
enum { COEFFICIENT_BITS = 11, BETWEEN_BITS = COEFFICIENT_BITS + EXTRA_BITS };

INLINE Vector negate_and_round(Vector sums, int shift) {
    return V(srai_epi32)(V(sub_epi32)(V(set1_epi32)(1 << (shift - 1)), sums), shift);
}

/* Down the columns: one row of the result. */
INLINE Vector reduce_columns(const Vector *rows, const int16_t *weights, int shift) {
    static const uint8_t PAIRS[][2] = {{0, 1}, {3, 5}, {7, 4}, {2, 6}};
    Vector halves[2];
    UNROLLED
    for (int high = 0; high < 2; high++) {
        Vector sums = {0};
        UNROLLED
        for (size_t i = 0; i < COUNT_OF(PAIRS); i++) {
            int a = PAIRS[i][0], b = PAIRS[i][1];
            if (weights[a])
                sums =
                    V(add_epi32)(sums, weigh(pair_up(rows[a], weights[b] ? rows[b] : rows[a], high),
                                             weights[a], weights[b]));
        }
        halves[high] = negate_and_round(sums, shift);
    }
    return V(packs_epi32)(halves[0], halves[1]);
}

/* Along the rows: four samples in reading order, from the one numbered `first`. */
INLINE Vector reduce_rows(const Vector *rows, int side, int first, int shift) {
    Vector terms[4];
    UNROLLED
    for (int i = 0; i < 4; i++) {
        const int16_t *weights = REDUCING_WEIGHTS[side / 4][i % side];
        terms[i] =
            V(madd_epi16)(rows[(first + i) / side],
                          V(broadcastsi128_si256)(_mm_loadu_si128((const __m128i *)weights)));
    }
    return negate_and_round(
        V(hadd_epi32)(V(hadd_epi32)(terms[0], terms[1]), V(hadd_epi32)(terms[2], terms[3])), shift);
}

/* Each block's samples in reading order. It sets bits of `excess` for values that are too wide. */
INLINE Vector reduce(const Vector *zigzag, int side, Vector *excess) {
    int shift = SCALE_BITS + (side == 4 ? 1 : 2);
    Vector rows[BLOCK_SIDE], between[4], samples[4] = {0}, spread = {0}, spread_between = {0};
    UNROLLED
    for (int i = 0; i < BLOCK_SIDE; i++) {
        rows[i] = gather_row(zigzag, i, BLOCK_SIDE);
        spread |= V(abs_epi16)(zigzag[i]);
    }
    UNROLLED
    for (int i = 0; i < side; i++) {
        between[i] = reduce_columns(rows, REDUCING_WEIGHTS[side / 4][i], shift - EXTRA_BITS);
        spread_between |= V(abs_epi16)(between[i]);
    }
    *excess |=
        V(srli_epi16)(spread, COEFFICIENT_BITS) | V(srli_epi16)(spread_between, BETWEEN_BITS);
    UNROLLED
    for (int i = 0; i < side * side / 4; i++)
        samples[i] = reduce_rows(between, side, 4 * i, shift + EXTRA_BITS + 3);
    return V(packs_epi16)(V(packs_epi32)(samples[0], samples[1]),
                          V(packs_epi32)(samples[2], samples[3])) ^
           V(set1_epi8)(-128);
}

INLINE bool reduced_dct(const Plane *plane, const BlockRun *run, int side) {
    const BlockRun own = *run;
    const ptrdiff_t stride = plane->stride;
    Vector excess = {0};
    for (int first = 0; first < own.count; first += BLOCKS) {
        const int16_t *blocks[BLOCKS];
        UNROLLED
        for (int i = 0; i < BLOCKS; i++)
            blocks[i] = block_of_run(&own, first + i);
        Vector zigzag[BLOCK_SIDE];
        load_blocks(blocks, plane->quantiser, zigzag);
        union {
            Vector all;
            uint8_t bytes[BLOCKS][16];
        } samples = {reduce(zigzag, side, &excess)};
        UNROLLED
        for (int i = 0; i < BLOCKS; i++) {
            uint8_t *out = own.out + MIN(first + i, own.count - 1) * side;
            UNROLLED
            for (int y = 0; y < side; y++)
                memcpy(out + y * stride, samples.bytes[i] + y * side, side);
        }
    }
    return is_zero(excess);
}

/* A block's mean, once for each sample of its width. Far out of range, libjpeg-turbo's wraps. */
INLINE bool block_means(const Plane *plane, const BlockRun *run) {
    const BlockRun own = *run;
    const int quantiser = plane->quantiser[0], width = plane->block_width;
    bool ok = true;
    for (int i = 0; i < own.count; i++) {
        int mean = (*block_of_run(&own, i) * quantiser + 4) >> 3;
        ok &= mean >= -512 && mean < 512;
        own.out[i * width] = own.out[(i + 1) * width - 1] = (uint8_t)CLAMP(mean + 128, 0, 255);
    }
    return ok;
}
