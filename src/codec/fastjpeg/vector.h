/* The widest vector of the file that includes this. Code that is written in these terms, and keeps
 * within each 128 bits, serves both AVX2 and AVX-512. */
#pragma once

#include <immintrin.h>
#include <stdbool.h>

#define UNROLLED _Pragma("GCC unroll 8")
#define INLINE static inline __attribute__((always_inline))

#ifdef __AVX512BW__
typedef __m512i Vector;
#define V(operation) _mm512_##operation
#define REPEAT(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__

INLINE bool is_zero(Vector vector) {
    return _mm512_test_epi64_mask(vector, vector) == 0;
}
#else
typedef __m256i Vector;
#define V(operation) _mm256_##operation
#define REPEAT(...) __VA_ARGS__, __VA_ARGS__

INLINE bool is_zero(Vector vector) {
    return _mm256_testz_si256(vector, vector);
}
#endif

typedef short Shorts __attribute__((vector_size(sizeof(Vector))));
typedef long long LooseVector __attribute__((vector_size(sizeof(Vector)), aligned(1), may_alias));

/* Eight 16-bit numbers, in each 128 bits. */
#define REPEAT_ROW(...) ((Vector)(Shorts){REPEAT(__VA_ARGS__)})

INLINE Vector load(const void *at) {
    return *(const LooseVector *)at;
}

INLINE void store(void *at, Vector vector) {
    *(LooseVector *)at = vector;
}

INLINE Vector pair_up(Vector a, Vector b, bool high) {
    return high ? V(unpackhi_epi16)(a, b) : V(unpacklo_epi16)(a, b);
}

/* For each pair of 16-bit numbers, the sum of their products with these two. */
INLINE Vector weigh(Vector pairs, int first, int second) {
    return V(madd_epi16)(pairs, V(set1_epi32)((int)((unsigned)second << 16 | (first & 0xffff))));
}
