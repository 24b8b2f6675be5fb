/* The inverse DCT for AVX2: each half of a vector holds a row of a different block. Sums wrap and
 * saturate exactly where they do in libjpeg-turbo's vector code. */
#pragma once

#include "codec/fastjpeg/dct_basis.h"

/* Each block's dequantised coefficients, as eight vectors. */
INLINE void load_blocks(const int16_t *const *blocks, const int16_t *quantiser, Vector *out) {
    UNROLLED
    for (int i = 0; i < 8; i++)
        out[i] = _mm256_mullo_epi16(
            _mm256_loadu2_m128i((const __m128i *)blocks[1] + i, (const __m128i *)blocks[0] + i),
            _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)quantiser + i)));
}

/* Two rows of each block, for no more than `count` blocks. */
INLINE void store_rows(uint8_t *out, ptrdiff_t stride, Vector pairs, int count) {
    Vector rows = _mm256_permute4x64_epi64(pairs, 0xd8);
    __m128i upper = _mm256_castsi256_si128(rows), lower = _mm256_extracti128_si256(rows, 1);
    if (count >= BLOCKS) {
        _mm_storeu_si128((__m128i *)out, upper);
        _mm_storeu_si128((__m128i *)(out + stride), lower);
    } else {
        _mm_storeu_si64(out, upper);
        _mm_storeu_si64(out + stride, lower);
    }
}

/* The byte shuffle that moves what one eighth of the zigzag holds of `row` into place. */
INLINE short pick(int row, int column, int eighth) {
    int place = ZIGZAG[row][column];
    return (short)(place / 8 == eighth ? place % 8 * 0x0202 + 0x0100 : -1);
}

/* Right in its first `columns`. */
INLINE Vector gather_row(const Vector *zigzag, int row, int columns) {
    Vector gathered = {0};
    UNROLLED
    for (int eighth = 0; eighth < 8; eighth++) {
        bool holds_some = false;
        UNROLLED
        for (int column = 0; column < columns; column++)
            holds_some |= ZIGZAG[row][column] / 8 == eighth;
#define PICK(column) pick(row, column, eighth)
        if (holds_some)
            gathered |=
                V(shuffle_epi8)(zigzag[eighth], REPEAT_ROW(PICK(0), PICK(1), PICK(2), PICK(3),
                                                           PICK(4), PICK(5), PICK(6), PICK(7)));
#undef PICK
    }
    return gathered;
}

INLINE void join_halves(const Vector *even, const Vector *odd, Vector *out, int shift) {
    UNROLLED
    for (int i = 0; i < 4; i++) {
        out[i] = V(srai_epi32)(V(add_epi32)(even[i], odd[i]), shift);
        out[7 - i] = V(srai_epi32)(V(sub_epi32)(even[i], odd[i]), shift);
    }
}

/* One dimension, for the low or high four elements, in 32 bits. */
INLINE void transform_eight(const Vector *in, Vector *out, bool high, int shift) {
    Vector ends = pair_up(V(add_epi16)(in[0], in[4]), V(sub_epi16)(in[0], in[4]), high);
    Vector rounding = V(set1_epi32)(1 << (shift - 1));
    Vector sum = V(add_epi32)(weigh(ends, 1 << SCALE_BITS, 0), rounding);
    Vector difference = V(add_epi32)(weigh(ends, 0, 1 << SCALE_BITS), rounding);
    Vector rows26 = pair_up(in[2], in[6], high);
    Vector outer = weigh(rows26, C0_541 + C0_765, C0_541);
    Vector inner = weigh(rows26, C0_541, C0_541 - C1_847);
    Vector even[4] = {V(add_epi32)(sum, outer), V(add_epi32)(difference, inner),
                      V(sub_epi32)(difference, inner), V(sub_epi32)(sum, outer)};

    Vector sums = pair_up(V(add_epi16)(in[7], in[3]), V(add_epi16)(in[5], in[1]), high);
    Vector shared73 = weigh(sums, C1_175 - C1_961, C1_175);
    Vector shared51 = weigh(sums, C1_175, C1_175 - C0_390);
    Vector rows71 = pair_up(in[7], in[1], high), rows53 = pair_up(in[5], in[3], high);
    Vector odd[4] = {V(add_epi32)(weigh(rows71, -C0_899, C1_501 - C0_899), shared51),
                     V(add_epi32)(weigh(rows53, -C2_562, C3_072 - C2_562), shared73),
                     V(add_epi32)(weigh(rows53, C2_053 - C2_562, -C2_562), shared51),
                     V(add_epi32)(weigh(rows71, C0_298 - C0_899, -C0_899), shared73)};
    join_halves(even, odd, out, shift);
}

/* The same where only the first four inputs aren't zero, given as the pairs 0, 2 and 1, 3. */
INLINE void transform_four(Vector rows02, Vector rows13, Vector *out, int shift) {
    Vector level = V(add_epi32)(weigh(rows02, 1 << SCALE_BITS, 0), V(set1_epi32)(1 << (shift - 1)));
    Vector outer = weigh(rows02, 0, C0_541 + C0_765), inner = weigh(rows02, 0, C0_541);
    Vector even[4] = {V(add_epi32)(level, outer), V(add_epi32)(level, inner),
                      V(sub_epi32)(level, inner), V(sub_epi32)(level, outer)};
    Vector odd[4] = {weigh(rows13, C1_501 - C0_899 + C1_175 - C0_390, C1_175),
                     weigh(rows13, C1_175, C3_072 - C2_562 + C1_175 - C1_961),
                     weigh(rows13, C1_175 - C0_390, C1_175 - C2_562),
                     weigh(rows13, C1_175 - C0_899, C1_175 - C1_961)};
    join_halves(even, odd, out, shift);
}

INLINE void narrow(const Vector *low, const Vector *high, Vector *out) {
    UNROLLED
    for (int i = 0; i < 8; i++)
        out[i] = V(packs_epi32)(low[i], high[i]);
}

/* Turns blocks into columns of samples, and returns their first row of coefficients. */
INLINE Vector transform_full(const Vector *zigzag, Vector *columns) {
    Vector rows[8], low[8], high[8];
    UNROLLED
    for (int row = 0; row < 8; row++)
        rows[row] = gather_row(zigzag, row, 8);
    Vector first_row = rows[0];
    transform_eight(rows, low, false, FIRST_SHIFT);
    transform_eight(rows, high, true, FIRST_SHIFT);
    narrow(low, high, columns);
    UNROLLED
    for (int round = 0; round < 3; round++) {
        UNROLLED
        for (int i = 0; i < 8; i++)
            rows[i] = pair_up(columns[i / 2], columns[i / 2 + 4], i % 2);
        UNROLLED
        for (int i = 0; i < 8; i++)
            columns[i] = rows[i];
    }
    transform_eight(columns, low, false, SECOND_SHIFT);
    transform_eight(columns, high, true, SECOND_SHIFT);
    narrow(low, high, columns);
    return first_row;
}

/* The same for blocks that are zero outside their top left quarter, as some four in ten are. */
INLINE Vector transform_quarter(const Vector *zigzag, Vector *columns) {
    Vector rows[4], between[8], halves[2][8];
    UNROLLED
    for (int row = 0; row < 4; row++)
        rows[row] = gather_row(zigzag, row, 4);
    transform_four(pair_up(rows[0], rows[2], false), pair_up(rows[1], rows[3], false), between,
                   FIRST_SHIFT);
    UNROLLED
    for (int half = 0; half < 2; half++) {
        const Vector *four = between + 4 * half;
        const Vector by_pairs =
            REPEAT_ROW(0x0100, 0x0504, 0x0908, 0x0d0c, 0x0302, 0x0706, 0x0b0a, 0x0f0e);
        Vector upper = V(shuffle_epi8)(V(packs_epi32)(four[0], four[1]), by_pairs);
        Vector lower = V(shuffle_epi8)(V(packs_epi32)(four[2], four[3]), by_pairs);
        transform_four(V(unpacklo_epi64)(upper, lower), V(unpackhi_epi64)(upper, lower),
                       halves[half], SECOND_SHIFT);
    }
    narrow(halves[0], halves[1], columns);
    return rows[0];
}

/* From eight columns to four vectors that hold two rows of samples each. */
INLINE void to_samples(const Vector *columns, Vector *pairs) {
    Vector bytes[4];
    UNROLLED
    for (int i = 0; i < 4; i++)
        bytes[i] = V(packs_epi16)(columns[i / 2 * 4 + i % 2], columns[i / 2 * 4 + i % 2 + 2]) ^
                   V(set1_epi8)(-128);
    Vector c01 = V(unpacklo_epi8)(bytes[0], bytes[1]), c23 = V(unpackhi_epi8)(bytes[0], bytes[1]);
    Vector c45 = V(unpacklo_epi8)(bytes[2], bytes[3]), c67 = V(unpackhi_epi8)(bytes[2], bytes[3]);
    UNROLLED
    for (int half = 0; half < 2; half++) {
        Vector left = pair_up(c01, c23, half), right = pair_up(c45, c67, half);
        pairs[2 * half] = V(unpacklo_epi32)(left, right);
        pairs[2 * half + 1] = V(unpackhi_epi32)(left, right);
    }
}

INLINE bool is_quarter(const Vector *zigzag) {
    return is_zero((zigzag[1] & REPEAT_ROW(0, 0, -1, 0, 0, 0, -1, -1)) |
                   (zigzag[2] & REPEAT_ROW(-1, 0, 0, -1, -1, -1, -1, -1)) |
                   (zigzag[3] & REPEAT_ROW(0, -1, -1, -1, -1, -1, -1, -1)) | zigzag[4] | zigzag[5] |
                   zigzag[6] | zigzag[7]);
}

INLINE bool inverse_dct(const Plane *plane, const BlockRun *run) {
    const BlockRun own = *run;
    const ptrdiff_t stride = plane->stride;
    Vector spread = {0};
    for (int first = 0; first < own.count; first += BLOCKS) {
        const int16_t *blocks[BLOCKS];
        UNROLLED
        for (int i = 0; i < BLOCKS; i++)
            blocks[i] = block_of_run(&own, first + i);
        Vector zigzag[8], columns[8], pairs[4];
        load_blocks(blocks, plane->quantiser, zigzag);
        spread |= V(abs_epi16)(is_quarter(zigzag) ? transform_quarter(zigzag, columns)
                                                  : transform_full(zigzag, columns));
        to_samples(columns, pairs);
        UNROLLED
        for (int i = 0; i < 4; i++)
            store_rows(own.out + first * BLOCK_SIDE + 2 * i * stride, stride, pairs[i],
                       own.count - first);
    }
    /* Where a block has only a first row, libjpeg-turbo shifts it by EXTRA_BITS, and that wraps. */
    return is_zero(V(srli_epi16)(spread, 15 - EXTRA_BITS));
}
