/* Helpers for the AVX2 loops. */
#pragma once

#include <immintrin.h>

#include "kernel/kernels.h"

/* For a body that is compiled once for each constant that its callers pass. */
#define SPECIALISED static inline __attribute__((always_inline))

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
