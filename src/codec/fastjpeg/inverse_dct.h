/* The inverse DCT, for any vector width: each 128 bits of a vector hold a row of a different block.
 * The file that includes this defines Vector, V(operation), BLOCKS, and how rows are loaded and
 * stored. Sums wrap and saturate exactly where they do in libjpeg-turbo's vector code. */
#pragma once

#define UNROLLED _Pragma("GCC unroll 8")
#define INLINE static inline __attribute__((always_inline))

/* The rotations of Loeffler, Ligtenberg and Moschytz, as the IJG scaled them by 2^13. */
enum {
    SCALE_BITS = 13,
    EXTRA_BITS = 2, /* kept between the passes */
    C0_298 = 2446,
    C0_390 = 3196,
    C0_541 = 4433,
    C0_765 = 6270,
    C0_899 = 7373,
    C1_175 = 9633,
    C1_501 = 12299,
    C1_847 = 15137,
    C1_961 = 16069,
    C2_053 = 16819,
    C2_562 = 20995,
    C3_072 = 25172,
};

/* Where each coefficient is in zigzag order. */
static const uint8_t ZIGZAG[BLOCK_SIDE][BLOCK_SIDE] = {
    {0, 1, 5, 6, 14, 15, 27, 28},     {2, 4, 7, 13, 16, 26, 29, 42},
    {3, 8, 12, 17, 25, 30, 41, 43},   {9, 11, 18, 24, 31, 40, 44, 53},
    {10, 19, 23, 32, 39, 45, 52, 54}, {20, 22, 33, 38, 46, 51, 55, 60},
    {21, 34, 37, 47, 50, 56, 59, 61}, {35, 36, 48, 49, 57, 58, 62, 63},
};

/* The byte shuffle that moves what one eighth of the zigzag holds of `row` into place. */
INLINE short pick(int row, int column, int eighth) {
    int place = ZIGZAG[row][column];
    return (short)(place / 8 == eighth ? place % 8 * 0x0202 + 0x0100 : -1);
}

INLINE Vector gather_row(const Vector *zigzag, int row) {
    Vector gathered = {0};
    UNROLLED for (int eighth = 0; eighth < 8; eighth++) {
        bool holds_some = false;
        UNROLLED for (int column = 0; column < BLOCK_SIDE; column++) holds_some |=
            ZIGZAG[row][column] / 8 == eighth;
#define PICK(column) pick(row, column, eighth)
        if (holds_some)
            gathered |=
                V(shuffle_epi8)(zigzag[eighth], REPEAT_ROW(PICK(0), PICK(1), PICK(2), PICK(3),
                                                           PICK(4), PICK(5), PICK(6), PICK(7)));
#undef PICK
    }
    return gathered;
}

INLINE Vector weigh(Vector pairs, int first, int second) {
    return V(madd_epi16)(pairs, V(set1_epi32)((int)((unsigned)second << 16 | (first & 0xffff))));
}

INLINE Vector pair_up(Vector a, Vector b, bool high) {
    return high ? V(unpackhi_epi16)(a, b) : V(unpacklo_epi16)(a, b);
}

/* One dimension, for half of the columns, in 32 bits. */
INLINE void transform_half(const Vector *in, Vector *out, bool high, int shift) {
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
    UNROLLED for (int i = 0; i < 4; i++) {
        out[i] = V(srai_epi32)(V(add_epi32)(even[i], odd[i]), shift);
        out[7 - i] = V(srai_epi32)(V(sub_epi32)(even[i], odd[i]), shift);
    }
}

INLINE void transform(Vector *rows, int shift) {
    Vector low[8], high[8];
    transform_half(rows, low, false, shift);
    transform_half(rows, high, true, shift);
    UNROLLED for (int i = 0; i < 8; i++) rows[i] = V(packs_epi32)(low[i], high[i]);
}

INLINE void transpose(Vector *rows) {
    UNROLLED for (int round = 0; round < 3; round++) {
        Vector mixed[8];
        UNROLLED for (int i = 0; i < 8; i++) mixed[i] =
            pair_up(rows[i / 2], rows[i / 2 + 4], i % 2);
        UNROLLED for (int i = 0; i < 8; i++) rows[i] = mixed[i];
    }
}

/* From eight columns to four vectors that hold two rows of samples each. */
INLINE void to_samples(const Vector *columns, Vector *pairs) {
    Vector bytes[4];
    UNROLLED for (int i = 0; i < 4; i++) bytes[i] =
        V(packs_epi16)(columns[i / 2 * 4 + i % 2], columns[i / 2 * 4 + i % 2 + 2]) ^
        V(set1_epi8)(-128);
    Vector c01 = V(unpacklo_epi8)(bytes[0], bytes[1]), c23 = V(unpackhi_epi8)(bytes[0], bytes[1]);
    Vector c45 = V(unpacklo_epi8)(bytes[2], bytes[3]), c67 = V(unpackhi_epi8)(bytes[2], bytes[3]);
    UNROLLED for (int half = 0; half < 2; half++) {
        Vector left = pair_up(c01, c23, half), right = pair_up(c45, c67, half);
        pairs[2 * half] = V(unpacklo_epi32)(left, right);
        pairs[2 * half + 1] = V(unpackhi_epi32)(left, right);
    }
}

INLINE bool inverse_dct(const Plane *plane, const BlockRun *run) {
    const BlockRun own = *run;
    const ptrdiff_t stride = plane->stride;
    Vector spread = {0};
    for (int first = 0; first < own.count; first += BLOCKS) {
        const int16_t *blocks[BLOCKS];
        UNROLLED for (int i = 0; i < BLOCKS; i++) {
            int block = MIN(first + i, own.count - 1);
            blocks[i] = own.coefficients + (block >> (own.across - 1)) * own.mcu_size +
                        (block & (own.across - 1)) * BLOCK_SIZE;
        }
        Vector zigzag[8], rows[8], pairs[4];
        load_blocks(blocks, plane->quantiser, zigzag);
        UNROLLED for (int row = 0; row < 8; row++) rows[row] = gather_row(zigzag, row);
        spread |= V(abs_epi16)(rows[0]);
        transform(rows, SCALE_BITS - EXTRA_BITS);
        transpose(rows);
        transform(rows, SCALE_BITS + EXTRA_BITS + 3);
        to_samples(rows, pairs);
        UNROLLED for (int i = 0; i < 4; i++) store_rows(
            own.out + first * BLOCK_SIDE + 2 * i * stride, stride, pairs[i], own.count - first);
    }
    /* Where a block has only a first row, libjpeg-turbo shifts it by EXTRA_BITS, and that wraps. */
    return is_zero(V(srli_epi16)(spread, 15 - EXTRA_BITS));
}
