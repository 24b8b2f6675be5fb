#include <immintrin.h>

#include "codec/fastjpeg/planes.h"

typedef __m256i Vector;
#define V(operation) _mm256_##operation
#define REPEAT_ROW(...) _mm256_setr_epi16(__VA_ARGS__, __VA_ARGS__)
enum { BLOCKS = 2 };

static inline void load_blocks(const int16_t *const *blocks, const int16_t *quantiser,
                               Vector *out) {
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++)
        out[i] = _mm256_mullo_epi16(
            _mm256_loadu2_m128i((const __m128i *)blocks[1] + i, (const __m128i *)blocks[0] + i),
            _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)quantiser + i)));
}

/* Two rows of each block, for no more than `count` blocks. */
static inline void store_rows(uint8_t *out, ptrdiff_t stride, Vector pairs, int count) {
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

static inline bool is_zero(Vector vector) {
    return _mm256_testz_si256(vector, vector);
}

#include "codec/fastjpeg/inverse_dct.h"
#include "codec/fastjpeg/reduced_dct.h"

bool inverse_dct_avx2(const Plane *plane, const BlockRun *run) {
    return inverse_dct(plane, run);
}

bool reduced_dct_avx2(const Plane *plane, const BlockRun *run) {
    return plane->block_height == 4   ? reduced_dct(plane, run, 4)
           : plane->block_height == 2 ? reduced_dct(plane, run, 2)
                                      : block_means(plane, run);
}
