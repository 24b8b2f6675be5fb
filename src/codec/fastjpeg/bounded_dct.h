/* The inverse DCT of inverse_dct.h in two thirds of the instructions, for AVX2, and for blocks
 * whose sums can't overflow 16 bits. Only damaged files have others.
 *
 * The zigzag is a series of diagonals, and diagonal d + 8 has the columns that diagonal d lacks. So
 * two loads give a value of every column c, from row d - c, modulo 8. Rather than move those into
 * rows, the first pass gives each column its own order of constants. */
#pragma once

#include "codec/fastjpeg/inverse_dct.h"

/* The first pass multiplies by under 4 * 1.39, and two of its results must add up in 16 bits. */
enum { LARGEST_COLUMN_SUM = 2900 };

/* A vector's order of columns. Neighbours are the pairs that the second pass multiplies. */
static const uint8_t COLUMNS[BLOCK_SIDE] = {0, 4, 2, 6, 7, 1, 3, 5};

#define FOR_EIGHT(item) item(0), item(1), item(2), item(3), item(4), item(5), item(6), item(7)

INLINE Vector load_two(const int16_t *const *blocks, int at) {
    return _mm256_loadu2_m128i((const __m128i *)(blocks[1] + at),
                               (const __m128i *)(blocks[0] + at));
}

/* Where a column's value is when diagonal d + 8 is put behind diagonal d. */
INLINE short place_of(int d, int column) {
    int place = d % 2 ? (d - column + 8) % 8 : column;
    return (short)(place * 0x0202 + 0x0100);
}

INLINE void load_diagonals(const int16_t *const *blocks, Vector *diagonals) {
    /* A macro, since a blend's mask must be a constant even without optimisation. */
#define JOINED(d)                                                                                  \
    _mm256_blend_epi16(load_two(blocks, BLOCK_SIZE - (7 - (d)) * (8 - (d)) / 2 - (d)-1),           \
                       load_two(blocks, (d) * ((d) + 1) / 2), (2 << (d)) - 1)
    Vector joined[8] = {JOINED(0), JOINED(1), JOINED(2), JOINED(3),
                        JOINED(4), JOINED(5), JOINED(6), load_two(blocks, ZIGZAG[0][7])};
#undef JOINED
    UNROLLED
    for (int d = 0; d < 8; d++) {
#define PLACE(i) place_of(d, COLUMNS[i])
        diagonals[d] = V(shuffle_epi8)(joined[d], REPEAT_ROW(FOR_EIGHT(PLACE)));
#undef PLACE
    }
}

/* Which of four vectors of pairs holds `row` of `column`, and the row that is 4 from it. */
INLINE int pairs_with(int row, int column) {
    return (row + column) % 4;
}

/* For pairs that come from diagonals d and d + 4. A `d` of -1 - row stands for the one that holds
 * that row of each column. */
INLINE short weight_of(int result, int d, int column, int second) {
    d = d < 0 ? pairs_with(-1 - d, column) : d;
    return BASIS[result][(d + 4 * second - column + 8) % 8];
}

INLINE Vector weigh_diagonals(Vector pairs, bool high, int result, int d) {
#define WEIGHT(i) weight_of(result, d, COLUMNS[high * 4 + (i) / 2], (i) % 2)
    return V(madd_epi16)(pairs, REPEAT_ROW(FOR_EIGHT(WEIGHT)));
#undef WEIGHT
}

/* The first pass, for the even columns or the odd. */
INLINE void transform_columns(const Vector *diagonals, Vector *out, bool high) {
    /* Column 0 also takes the second pass's rounding, and the step from signed samples. */
    enum {
        HALF = 1 << (FIRST_SHIFT - 1),
        LEVEL = HALF + (257 << (SECOND_SHIFT - 1 - SCALE_BITS + FIRST_SHIFT)),
    };
    Vector start =
        _mm256_broadcastsi128_si256(_mm_setr_epi32(high ? HALF : LEVEL, HALF, HALF, HALF));
    Vector pairs[4], even[4], odd[4];
    UNROLLED
    for (int d = 0; d < 4; d++)
        pairs[d] = pair_up(diagonals[d], diagonals[d + 4], high);
    Vector rows04 =
        high ? V(blend_epi32)(pairs[1], pairs[3], 0x55) : V(blend_epi32)(pairs[0], pairs[2], 0xcc);
    Vector rows26 =
        high ? V(blend_epi32)(pairs[3], pairs[1], 0x55) : V(blend_epi32)(pairs[2], pairs[0], 0xcc);
    UNROLLED
    for (int i = 0; i < 2; i++) {
        Vector level = V(add_epi32)(weigh_diagonals(rows04, high, i, -1 - 0), start);
        Vector turn = weigh_diagonals(rows26, high, i, -1 - 2);
        even[i] = V(add_epi32)(level, turn);
        even[3 - i] = V(sub_epi32)(level, turn);
    }
    UNROLLED
    for (int i = 0; i < 4; i++)
        odd[i] = V(add_epi32)(weigh_diagonals(pairs[!high], high, i, !high),
                              weigh_diagonals(pairs[2 + !high], high, i, 2 + !high));
    join_halves(even, odd, out, FIRST_SHIFT);
}

/* The second pass, for four rows. Gives two vectors that hold two rows of samples each. */
INLINE void transform_rows(const Vector *rows, Vector *pairs) {
    Vector evens01 = V(unpacklo_epi32)(rows[0], rows[1]),
           odds01 = V(unpackhi_epi32)(rows[0], rows[1]);
    Vector evens23 = V(unpacklo_epi32)(rows[2], rows[3]),
           odds23 = V(unpackhi_epi32)(rows[2], rows[3]);
    Vector c04 = V(unpacklo_epi64)(evens01, evens23), c26 = V(unpackhi_epi64)(evens01, evens23);
    Vector c71 = V(unpacklo_epi64)(odds01, odds23), c35 = V(unpackhi_epi64)(odds01, odds23);
    Vector even[4], columns[8], quads[2];
    UNROLLED
    for (int i = 0; i < 2; i++) {
        Vector level = weigh(c04, BASIS[i][0], BASIS[i][4]),
               turn = weigh(c26, BASIS[i][2], BASIS[i][6]);
        even[i] = V(add_epi32)(level, turn);
        even[3 - i] = V(sub_epi32)(level, turn);
    }
    Vector sums = V(add_epi16)(c71, c35), odd[4];
    Vector shared[2] = {weigh(sums, C1_175, C1_175 - C0_390), weigh(sums, C1_175 - C1_961, C1_175)};
    odd[0] = V(add_epi32)(weigh(c71, -C0_899, C1_501 - C0_899), shared[0]);
    odd[1] = V(add_epi32)(weigh(c35, C3_072 - C2_562, -C2_562), shared[1]);
    odd[2] = V(add_epi32)(weigh(c35, -C2_562, C2_053 - C2_562), shared[0]);
    odd[3] = V(add_epi32)(weigh(c71, C0_298 - C0_899, -C0_899), shared[1]);
    join_halves(even, odd, columns, SECOND_SHIFT);
    UNROLLED
    for (int i = 0; i < 2; i++) {
        const Vector *four = columns + 4 * i;
        quads[i] = V(shuffle_epi8)(
            V(packus_epi16)(V(packs_epi32)(four[0], four[1]), V(packs_epi32)(four[2], four[3])),
            REPEAT_ROW(0x0400, 0x0c08, 0x0501, 0x0d09, 0x0602, 0x0e0a, 0x0703, 0x0f0b));
    }
    pairs[0] = V(unpacklo_epi32)(quads[0], quads[1]);
    pairs[1] = V(unpackhi_epi32)(quads[0], quads[1]);
}

/* Returns the sum of each column's magnitudes. */
INLINE Vector transform_diagonals(const int16_t *const *blocks, const Vector *factors,
                                  Vector *pairs) {
    Vector diagonals[8], low[8], high[8], rows[8], sums = {0};
    load_diagonals(blocks, diagonals);
    UNROLLED
    for (int d = 0; d < 8; d++) {
        diagonals[d] = V(mullo_epi16)(diagonals[d], factors[d]);
        sums = d ? V(adds_epu16)(sums, V(abs_epi16)(diagonals[d])) : V(abs_epi16)(diagonals[d]);
    }
    transform_columns(diagonals, low, false);
    transform_columns(diagonals, high, true);
    narrow(low, high, rows);
    transform_rows(rows, pairs);
    transform_rows(rows + 4, pairs + 2);
    return sums;
}

INLINE bool are_quarters(const int16_t *const *blocks) {
    Vector both[4];
    UNROLLED
    for (int i = 0; i < 4; i++)
        both[i] = load(blocks[0] + 16 * i) | load(blocks[1] + 16 * i);
    return is_zero(
        (both[0] & (Vector)(Shorts){0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -1, 0, 0, 0, -1, -1}) |
        (both[1] & (Vector)(Shorts){-1, 0, 0, -1, -1, -1, -1, -1, 0, -1, -1, -1, -1, -1, -1, -1}) |
        both[2] | both[3]);
}

/* False if a value was too large. The samples are then wrong. */
INLINE bool bounded_dct(const Plane *plane, const BlockRun *run) {
    const BlockRun own = *run;
    const ptrdiff_t stride = plane->stride;
    Vector factors[8], largest = {0};
    load_diagonals((const int16_t *[]){plane->quantiser, plane->quantiser}, factors);
    for (int first = 0; first < own.count; first += BLOCKS) {
        const int16_t *blocks[] = {block_of_run(&own, first), block_of_run(&own, first + 1)};
        Vector zigzag[8], columns[8], pairs[4], sums;
        UNROLLED
        for (int y = 0; y < BLOCK_SIDE; y++)
            __builtin_prefetch(own.out + (first + 4) * BLOCK_SIDE + y * stride);
        if (are_quarters(blocks)) {
            load_blocks(blocks, plane->quantiser, zigzag);
            sums = V(abs_epi16)(transform_quarter(zigzag, columns));
            to_samples(columns, pairs);
        } else {
            sums = transform_diagonals(blocks, factors, pairs);
        }
        largest = V(max_epu16)(largest, sums);
        UNROLLED
        for (int i = 0; i < 4; i++)
            store_rows(own.out + first * BLOCK_SIDE + 2 * i * stride, stride, pairs[i],
                       own.count - first);
    }
    return is_zero(V(subs_epu16)(largest, V(set1_epi16)(LARGEST_COLUMN_SUM)));
}
