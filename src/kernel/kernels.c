#include "kernel/kernels.h"

#include "base/macros.h"

static const struct {
    SimdLevel level;
    void (*add)(Kernels *kernels);
} FAMILIES[] = {
    {SIMD_NONE, add_row_kernels},
    {SIMD_NONE, add_resize_kernels},
    {SIMD_NONE, add_plain_kernels},
    {SIMD_NONE, add_color_kernels},
    {SIMD_NONE, add_warp_kernels},
#ifdef __x86_64__
    {SIMD_AVX2, add_row_kernels_avx2},
    {SIMD_AVX2, add_resize_kernels_avx2},
    {SIMD_AVX2, add_plain_kernels_avx2},
    {SIMD_AVX2, add_color_kernels_avx2},
    {SIMD_AVX2, add_warp_kernels_avx2},
    {SIMD_AVX512, add_resize_kernels_avx512},
    {SIMD_AVX512, add_color_kernels_avx512},
    {SIMD_AVX512, add_warp_kernels_avx512},
#endif
};

Kernels kernels_for(SimdLevel simd) {
    Kernels kernels;
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++) {
        if (FAMILIES[i].level <= simd)
            FAMILIES[i].add(&kernels);
    }
    return kernels;
}
