#include "kernel/loops/avx2.h"
#include "kernel/loops/color.h"

/* Byte `k` of each 32-bit word. */
static inline __m256 byte_of_words(__m256i words, int k) {
    __m256i picks = _mm256_add_epi32(_mm256_or_si256(quad_picks(), _mm256_set1_epi32(0x800000)),
                                     _mm256_set1_epi32(k));
    return _mm256_cvtepi32_ps(_mm256_shuffle_epi8(words, picks));
}

/* The compiler's version spends half its time moving bytes between lanes. */
static void blend_within_lanes(const uint8_t *base, const uint8_t *values, size_t count,
                               float factor, uint8_t *out) {
    static const uint8_t IN_ORDER[16] = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    size_t i = 0;
    for (; i + 32 <= count; i += 32) {
        __m256i blended[4];
        for (int k = 0; k < 4; k++) {
            __m256 from = byte_of_words(load_32(base + i), k);
            __m256 change = _mm256_sub_ps(byte_of_words(load_32(values + i), k), from);
            change = _mm256_mul_ps(change, _mm256_set1_ps(factor));
            blended[k] = _mm256_cvttps_epi32(_mm256_add_ps(from, change));
        }
        __m256i bytes = _mm256_packus_epi16(_mm256_packs_epi32(blended[0], blended[1]),
                                            _mm256_packs_epi32(blended[2], blended[3]));
        store_32(out + i, _mm256_shuffle_epi8(bytes, both_lanes(IN_ORDER)));
    }
    blend(base + i, values + i, count - i, factor, out + i);
}

void add_color_kernels_avx2(Kernels *kernels) {
    add_color_loops(kernels);
    kernels->blend = blend_within_lanes;
}
