#include <immintrin.h>

#include "kernel/loops/color.h"

static inline __m512i look_up_64(const uint8_t table[256], __m512i values) {
    __m512i low =
        _mm512_permutex2var_epi8(_mm512_loadu_si512(table), values, _mm512_loadu_si512(table + 64));
    __m512i high = _mm512_permutex2var_epi8(_mm512_loadu_si512(table + 128), values,
                                            _mm512_loadu_si512(table + 192));
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(values), low, high);
}

static void look_up_by_permuting(const ColorTable *table, const uint8_t *pixels, size_t count,
                                 int channels, uint8_t *out) {
    const uint64_t every_third = 0x9249249249249249;
    size_t size = count * channels;
    for (size_t i = 0; i < size; i += 64) {
        __m512i values = _mm512_loadu_si512(pixels + i);
        __m512i found = look_up_64(table->values[0], values);
        for (int c = 1; c < channels; c++)
            found = _mm512_mask_mov_epi8(found, every_third << (c + 3 - i % 3) % 3,
                                         look_up_64(table->values[c], values));
        _mm512_mask_storeu_epi8(out + i, _bzhi_u64(UINT64_MAX, MIN(size - i, 64)), found);
    }
}

void add_color_kernels_avx512(Kernels *kernels) {
    add_color_loops(kernels);
    kernels->look_up = look_up_by_permuting;
}
