#include "codec/fastjpeg/bounded_dct.h"
#include "codec/fastjpeg/inverse_dct.h"
#include "codec/fastjpeg/reduced_dct.h"

INLINE void load_blocks(const int16_t *const *blocks, const int16_t *quantiser, Vector *out) {
    UNROLLED
    for (int i = 0; i < 8; i++)
        out[i] = _mm256_mullo_epi16(
            _mm256_loadu2_m128i((const __m128i *)blocks[1] + i, (const __m128i *)blocks[0] + i),
            _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)quantiser + i)));
}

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

__attribute__((noinline)) static bool wrapping_dct(const Plane *plane, const BlockRun *run) {
    return inverse_dct(plane, run);
}

bool inverse_dct_avx2(const Plane *plane, const BlockRun *run) {
    return bounded_dct(plane, run) || wrapping_dct(plane, run);
}

bool reduced_dct_avx2(const Plane *plane, const BlockRun *run) {
    return plane->block_height == 4   ? reduced_dct(plane, run, 4)
           : plane->block_height == 2 ? reduced_dct(plane, run, 2)
                                      : block_means(plane, run);
}
