#include "codec/fastjpeg/inverse_dct.h"

INLINE void load_blocks(const int16_t *const *blocks, const int16_t *quantiser, Vector *out) {
    UNROLLED
    for (int half = 0; half < 2; half++, out += 4) {
        Vector factors = _mm512_loadu_si512(quantiser + 32 * half), in[BLOCKS];
        UNROLLED
        for (int i = 0; i < BLOCKS; i++)
            in[i] = _mm512_mullo_epi16(_mm512_loadu_si512(blocks[i] + 32 * half), factors);
        Vector low01 = _mm512_shuffle_i64x2(in[0], in[1], 0x44);
        Vector high01 = _mm512_shuffle_i64x2(in[0], in[1], 0xee);
        Vector low23 = _mm512_shuffle_i64x2(in[2], in[3], 0x44);
        Vector high23 = _mm512_shuffle_i64x2(in[2], in[3], 0xee);
        out[0] = _mm512_shuffle_i64x2(low01, low23, 0x88);
        out[1] = _mm512_shuffle_i64x2(low01, low23, 0xdd);
        out[2] = _mm512_shuffle_i64x2(high01, high23, 0x88);
        out[3] = _mm512_shuffle_i64x2(high01, high23, 0xdd);
    }
}

INLINE void store_rows(uint8_t *out, ptrdiff_t stride, Vector pairs, int count) {
    Vector rows = _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), pairs);
    __mmask8 wanted = (1 << MIN(count, BLOCKS)) - 1;
    _mm256_mask_storeu_epi64(out, wanted, _mm512_castsi512_si256(rows));
    _mm256_mask_storeu_epi64(out + stride, wanted, _mm512_extracti64x4_epi64(rows, 1));
}

bool inverse_dct_avx512(const Plane *plane, const BlockRun *run) {
    return inverse_dct(plane, run);
}
