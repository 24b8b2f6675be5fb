/* Helpers for the AVX2 loops. */
#pragma once

#include <immintrin.h>

#include "kernel/kernels.h"

static inline __m128i load_16(const void *from) {
    return _mm_loadu_si128((const __m128i *)from);
}

static inline __m256i load_32(const void *from) {
    return _mm256_loadu_si256((const __m256i *)from);
}

static inline __m256i load_lanes(const void *low, const void *high) {
    return _mm256_inserti128_si256(_mm256_castsi128_si256(load_16(low)), load_16(high), 1);
}

static inline __m256i both_lanes(const void *from) {
    return _mm256_broadcastsi128_si256(load_16(from));
}

static inline void store_16(void *to, __m128i bytes) {
    _mm_storeu_si128((__m128i *)to, bytes);
}

static inline void store_32(void *to, __m256i bytes) {
    _mm256_storeu_si256((__m256i *)to, bytes);
}

/* Transposes, in each lane, the 4 x 4 matrix of 32-bit words. */
static inline void transpose_lanes(__m256i rows[4]) {
    __m256i low_01 = _mm256_unpacklo_epi32(rows[0], rows[1]);
    __m256i low_23 = _mm256_unpacklo_epi32(rows[2], rows[3]);
    __m256i high_01 = _mm256_unpackhi_epi32(rows[0], rows[1]);
    __m256i high_23 = _mm256_unpackhi_epi32(rows[2], rows[3]);
    rows[0] = _mm256_unpacklo_epi64(low_01, low_23);
    rows[1] = _mm256_unpackhi_epi64(low_01, low_23);
    rows[2] = _mm256_unpacklo_epi64(high_01, high_23);
    rows[3] = _mm256_unpackhi_epi64(high_01, high_23);
}

/* Adds to each of eight sums the products of four taps, or of two. `picks` spreads the first two
 * into 16-bit words. Weights come in pairs, and the second pairs lie `count` pairs on. */
SPECIALISED __m256i add_taps(__m256i sum, __m256i bytes, __m256i picks, const int16_t *weights,
                             size_t count, bool has_four) {
    __m256i pair = _mm256_shuffle_epi8(bytes, picks);
    sum = _mm256_add_epi32(sum, _mm256_madd_epi16(pair, load_32(weights)));
    if (!has_four)
        return sum;
    pair = _mm256_shuffle_epi8(bytes, _mm256_add_epi16(picks, _mm256_set1_epi16(2)));
    return _mm256_add_epi32(sum, _mm256_madd_epi16(pair, load_32(weights + 2 * count)));
}

/* The `picks` for when each sum's four taps are its own 32-bit word. */
static inline __m256i quad_picks(void) {
    static const uint32_t PICKS[4] = {0x80018000, 0x80058004, 0x80098008, 0x800d800c};
    return both_lanes(PICKS);
}

/* Shuffles each 32-bit word's top byte to where a Spread has it. */
static inline __m128i top_byte_picks(void) {
    return _mm_setr_epi32(0x03808003, 0x07808007, 0x0b80800b, 0x0f80800f);
}

/* Sixteen 32-bit words, clamped. */
static inline __m128i pack_bytes(__m256i low, __m256i high) {
    __m256i words = _mm256_packs_epi32(low, high);
    __m256i bytes = _mm256_permutevar8x32_epi32(_mm256_packus_epi16(words, words),
                                                _mm256_setr_epi32(0, 4, 1, 5, 0, 0, 0, 0));
    return _mm256_castsi256_si128(bytes);
}

/* Sixteen floats, truncated and clamped. */
static inline __m128i to_bytes(__m256 low, __m256 high) {
    return pack_bytes(_mm256_cvttps_epi32(low), _mm256_cvttps_epi32(high));
}

/* Eight 32-bit words as 16-bit ones, clamped. */
static inline __m128i pack_words(__m256i words) {
    return _mm_packus_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
}

static inline __m128i to_bf16(__m256 values) {
    __m256i bits = _mm256_castps_si256(values);
    __m256i odd = _mm256_and_si256(_mm256_srli_epi32(bits, 16), _mm256_set1_epi32(1));
    bits = _mm256_add_epi32(_mm256_add_epi32(bits, _mm256_set1_epi32(0x7fff)), odd);
    return pack_words(_mm256_srli_epi32(bits, 16));
}

SPECIALISED void store_floats(DType dtype, bool streams, __m256 values, void *out) {
    if (dtype == DTYPE_F32) {
        if (streams)
            _mm256_stream_ps(out, values);
        else
            _mm256_storeu_ps(out, values);
        return;
    }
    __m128i halves =
        dtype == DTYPE_F16 ? _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT) : to_bf16(values);
    if (streams)
        _mm_stream_si128(out, halves);
    else
        store_16(out, halves);
}

/* Kernels.filter_columns for pixels whose taps lie too far apart to share a window. */
void filter_far_columns_avx2(const ColumnTaps *taps, const uint8_t *planes, size_t pitch,
                             int channels, Spread *out);
