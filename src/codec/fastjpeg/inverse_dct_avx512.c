/* The inverse DCT as two products of matrices, with a block in two vectors. Its sums are whole, so
 * it leaves the blocks whose sums wrap in libjpeg-turbo, which only damaged files have, to AVX2.
 *
 * A pass takes a vector of even frequencies and one of odd. In each, a column or row has two pairs:
 * frequencies f and f + 4, then f + 2 and f + 6. These are its two sides. Side s gives results s
 * and s + 2 as the sum of its even and odd terms, and their mirror images as the difference. */
#include "codec/fastjpeg/dct_basis.h"

/* Two of the first pass's results must add up in 16 bits. That also bounds the coefficients. */
enum { BETWEEN_BITS = 14 };

typedef char Chars __attribute__((vector_size(sizeof(Vector))));

/* A constant whose element `i` is `value`. */
#define VECTOR_OF(Type, value)                                                                     \
    __extension__({                                                                                \
        Type made = {0};                                                                           \
        _Pragma("GCC unroll 64") for (int i = 0; i < (int)(sizeof made / sizeof made[0]); i++)     \
            made[i] = (__typeof__(made[0]))(value);                                                \
        (Vector) made;                                                                             \
    })

typedef enum { COLUMN_PASS, ROW_PASS } Pass;

/* Columns have their sides 128 bits apart, and rows have them next to each other. */
INLINE int side_of(Pass pass, int element) {
    return element / (pass == COLUMN_PASS ? 8 : 2) % 2;
}

INLINE Vector swap_sides(Pass pass, Vector pairs) {
    return pass == COLUMN_PASS ? V(shuffle_i64x2)(pairs, pairs, 0xb1) : V(rol_epi64)(pairs, 32);
}

INLINE int frequency_of(int parity, int side, int element) {
    return parity + 2 * side + 4 * (element % 2);
}

/* The second pass also takes the step from signed samples. */
INLINE Vector start_of(Pass pass) {
    return V(set1_epi32)(pass == COLUMN_PASS ? 1 << (FIRST_SHIFT - 1) : 257 << (SECOND_SHIFT - 1));
}

typedef struct {
    Vector sums, differences;
} Results;

INLINE Results join(Vector even, Vector odd) {
    return (Results){V(add_epi32)(even, odd), V(sub_epi32)(even, odd)};
}

/* Results 0, 1, 7 and 6, or those that lie two further in. */
INLINE Results transform(Pass pass, Vector evens, Vector odds, int inner) {
#define WEIGHTS(parity, swapped)                                                                   \
    VECTOR_OF(Shorts, BASIS[2 * inner + side_of(pass, i)]                                          \
                           [frequency_of(parity, side_of(pass, i) ^ (swapped), i)])
    Vector even = V(dpwssd_epi32)(start_of(pass), evens, WEIGHTS(0, false));
    Vector odd = V(madd_epi16)(odds, WEIGHTS(1, false));
    return join(V(dpwssd_epi32)(even, swap_sides(pass, evens), WEIGHTS(0, true)),
                V(dpwssd_epi32)(odd, swap_sides(pass, odds), WEIGHTS(1, true)));
#undef WEIGHTS
}

/* Each 128 bits get four values of a row, and of its mirror image. */
INLINE Vector to_between(Results results, Vector *spread) {
    Vector between = V(packs_epi32)(V(srai_epi32)(results.sums, FIRST_SHIFT),
                                    V(srai_epi32)(results.differences, FIRST_SHIFT));
    *spread |= V(abs_epi16)(between);
    return between;
}

/* The results' upper halves, shifted the rest of the way. */
INLINE Vector to_words(Results results) {
    Vector upper = V(mask_shuffle_epi8)(results.differences, 0x3333333333333333, results.sums,
                                        REPEAT_ROW(0x0302, 0, 0x0706, 0, 0x0b0a, 0, 0x0f0e, 0));
    return V(srai_epi16)(upper, SECOND_SHIFT - 16);
}

INLINE int place_of_sample(int row, int column) {
    int y = MIN(row, 7 - row), x = MIN(column, 7 - column);
    return 16 * y + 8 * (x / 2) + 4 * (row > 3) + 2 * (x % 2) + (column > 3);
}

/* In reading order. */
INLINE Vector to_samples(Results outer, Results inner) {
    return V(permutexvar_epi8)(VECTOR_OF(Chars, place_of_sample(i / 8, i % 8)),
                               V(packus_epi16)(to_words(outer), to_words(inner)));
}

/* The even columns come first, in the order in which the second pass pairs them. */
INLINE int place_of_coefficient(int parity, int element) {
    int column = frequency_of(element / 16, element / 4 % 2, element / 2);
    return ZIGZAG[frequency_of(parity, side_of(COLUMN_PASS, element), element)][column];
}

INLINE Vector transform_full(Vector low, Vector high, Vector *spread) {
    Vector evens = V(permutex2var_epi16)(low, VECTOR_OF(Shorts, place_of_coefficient(0, i)), high);
    Vector odds = V(permutex2var_epi16)(low, VECTOR_OF(Shorts, place_of_coefficient(1, i)), high);
    Vector outer = to_between(transform(COLUMN_PASS, evens, odds, 0), spread);
    Vector inner = to_between(transform(COLUMN_PASS, evens, odds, 1), spread);
    evens = V(shuffle_i64x2)(outer, inner, 0x44);
    odds = V(shuffle_i64x2)(outer, inner, 0xee);
    return to_samples(transform(ROW_PASS, evens, odds, 0), transform(ROW_PASS, evens, odds, 1));
}

/* Where only four frequencies aren't zero, one pair has all of a parity. */
INLINE Results transform_four(Pass pass, Vector evens, Vector odds, int inner) {
#define WEIGHTS(parity)                                                                            \
    VECTOR_OF(                                                                                     \
        Shorts,                                                                                    \
        BASIS[pass == COLUMN_PASS ? i / 8 : 2 * inner + side_of(pass, i)][(parity) + 2 * (i % 2)])
    return join(V(dpwssd_epi32)(start_of(pass), evens, WEIGHTS(0)),
                V(madd_epi16)(odds, WEIGHTS(1)));
#undef WEIGHTS
}

/* Each 128 bits have the columns 0, 2, 1 and 3. */
INLINE int place_in_quarter(int parity, int element) {
    return ZIGZAG[parity + 2 * (element % 2)][(element & 2) + element / 4 % 2];
}

/* For a block that is zero outside its top left quarter. */
INLINE Vector transform_quarter(Vector low, Vector *spread) {
    Vector evens = V(permutexvar_epi16)(VECTOR_OF(Shorts, place_in_quarter(0, i)), low);
    Vector odds = V(permutexvar_epi16)(VECTOR_OF(Shorts, place_in_quarter(1, i)), low);
    Vector between = to_between(transform_four(COLUMN_PASS, evens, odds, 0), spread);
    evens = V(shuffle_epi32)(between, _MM_PERM_CCAA);
    odds = V(shuffle_epi32)(between, _MM_PERM_DDBB);
    return to_samples(transform_four(ROW_PASS, evens, odds, 0),
                      transform_four(ROW_PASS, evens, odds, 1));
}

INLINE bool are_quarters(const int16_t *const *blocks) {
    uint32_t outside = UINT32_MAX;
#pragma GCC unroll 16
    for (int i = 0; i < 16; i++)
        outside &= ~(1U << ZIGZAG[i / 4][i % 4]);
    Vector low = {0}, high = {0};
    UNROLLED
    for (int i = 0; i < BLOCKS; i++) {
        low |= load(blocks[i]);
        high |= load(blocks[i] + BLOCK_SIZE / 2);
    }
    return is_zero(V(maskz_mov_epi16)(outside, low) | high);
}

INLINE Vector every_other_row(const Vector *two, bool odd) {
    return odd ? V(unpackhi_epi64)(two[0], two[1]) : V(unpacklo_epi64)(two[0], two[1]);
}

/* No more than `count` blocks. */
INLINE void store_blocks(uint8_t *out, ptrdiff_t stride, const Vector *samples, int count) {
    __mmask8 wanted = (1 << MIN(count, BLOCKS)) - 1;
    UNROLLED
    for (int odd = 0; odd < 2; odd++) {
        Vector left = every_other_row(samples, odd), right = every_other_row(samples + 2, odd);
        UNROLLED
        for (int y = 0; y < BLOCK_SIDE; y += 4) {
            Vector rows = V(permutex2var_epi64)(
                left, _mm512_setr_epi64(y, y + 1, y + 8, y + 9, y + 2, y + 3, y + 10, y + 11),
                right);
            uint8_t *row = out + (y + odd) * stride;
            _mm256_mask_storeu_epi64(row, wanted, V(castsi512_si256)(rows));
            _mm256_mask_storeu_epi64(row + 2 * stride, wanted, V(extracti64x4_epi64)(rows, 1));
        }
    }
}

bool inverse_dct_avx512(const Plane *plane, const BlockRun *run) {
    const BlockRun own = *run;
    const ptrdiff_t stride = plane->stride;
    const Vector factors[] = {load(plane->quantiser), load(plane->quantiser + BLOCK_SIZE / 2)};
    Vector spread = {0};
    for (int first = 0; first < own.count; first += BLOCKS) {
        const int16_t *blocks[BLOCKS];
        Vector samples[BLOCKS];
        UNROLLED
        for (int i = 0; i < BLOCKS; i++)
            blocks[i] = block_of_run(&own, first + i);
        UNROLLED
        for (int y = 0; y < BLOCK_SIDE; y++)
            __builtin_prefetch(own.out + (first + 3 * BLOCKS) * BLOCK_SIDE + y * stride);
        if (are_quarters(blocks)) {
            UNROLLED
            for (int i = 0; i < BLOCKS; i++)
                samples[i] =
                    transform_quarter(V(mullo_epi16)(load(blocks[i]), factors[0]), &spread);
        } else {
            UNROLLED
            for (int i = 0; i < BLOCKS; i++)
                samples[i] = transform_full(
                    V(mullo_epi16)(load(blocks[i]), factors[0]),
                    V(mullo_epi16)(load(blocks[i] + BLOCK_SIZE / 2), factors[1]), &spread);
        }
        store_blocks(own.out + first * BLOCK_SIDE, stride, samples, own.count - first);
    }
    return is_zero(V(srli_epi16)(spread, BETWEEN_BITS)) || inverse_dct_avx2(plane, run);
}
