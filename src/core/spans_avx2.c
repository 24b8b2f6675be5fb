/* A run that is no whole number of vectors ends with one that overlaps the last but one. */
#include "core/spans.h"
#include "kernel/loops/avx2.h"

/* The batch is rarely in the cache, and the hardware stops fetching ahead at each page's end. */
static inline void fetch_ahead(const void *address) {
    enum { BYTES_AHEAD = 2048 };
    __builtin_prefetch((const void *)((uintptr_t)address + BYTES_AHEAD));
}

typedef struct {
    __m256 scale, remainder, bias;
} VectorScale;

static inline VectorScale phase_at(const SpanScales *scales, size_t at) {
    return (VectorScale){_mm256_loadu_ps(scales->scale + at % 3),
                         _mm256_loadu_ps(scales->remainder + at % 3),
                         _mm256_loadu_ps(scales->bias + at % 3)};
}

static inline void normalise_8(float *out, const uint8_t *pixels, VectorScale phase,
                               __m256 weight) {
    __m256 values = _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadu_si64(pixels)));
    __m256 rest = _mm256_fmadd_ps(values, phase.remainder, phase.bias);
    _mm256_storeu_ps(out, _mm256_fmadd_ps(values, phase.scale, rest) * weight);
}

static void normalise(float *out, const uint8_t *pixels, size_t count, const SpanScales *scales) {
    if (count < 8) {
        PORTABLE_SPANS.normalise(out, pixels, count, scales);
        return;
    }
    VectorScale phases[3] = {phase_at(scales, 0), phase_at(scales, 8), phase_at(scales, 16)};
    __m256 weight = _mm256_set1_ps(scales->weight);
    size_t at = 0;
    for (; at + 24 <= count; at += 24) {
        fetch_ahead(pixels + at);
        fetch_ahead(out + at);
        fetch_ahead(out + at + 16);
        for (size_t i = 0; i < 3; i++)
            normalise_8(out + at + 8 * i, pixels + at + 8 * i, phases[i], weight);
    }
    for (; at < count; at += 8) {
        size_t from = MIN(at, count - 8);
        normalise_8(out + from, pixels + from, phase_at(scales, from), weight);
    }
}

static void draw_noise(float *out, size_t count, Noise noise) {
    enum { BLOCK = 16 };
    if (count < BLOCK) {
        span_draw_noise(out, count, noise);
        return;
    }
    size_t whole = count / BLOCK * BLOCK;
    span_draw_noise(out, whole, noise);
    noise.counter += (uint32_t)(count - BLOCK);
    span_draw_noise(out + count - BLOCK, BLOCK, noise);
}

static inline void put_u8(void *out, size_t at, __m256 values) {
    values = _mm256_min_ps(_mm256_max_ps(values, _mm256_setzero_ps()), _mm256_set1_ps(255));
    __m128i words = pack_words(_mm256_cvttps_epi32(values + _mm256_set1_ps(0.5f)));
    _mm_storeu_si64((uint8_t *)out + at, _mm_packus_epi16(words, words));
}

static inline void put_f16(void *out, size_t at, __m256 values) {
    store_floats(DTYPE_F16, false, values, (uint16_t *)out + at);
}

static inline void put_bf16(void *out, size_t at, __m256 values) {
    store_floats(DTYPE_BF16, false, values, (uint16_t *)out + at);
}

static inline __m256 load_sum(const float *values, const float *more, size_t at) {
    __m256 first = _mm256_loadu_ps(values + at);
    return more ? _mm256_add_ps(first, _mm256_loadu_ps(more + at)) : first;
}

#define DEFINE_STORE(name, dtype, put)                                                             \
    static void name(void *out, const float *values, const float *more, size_t count) {            \
        if (count < 8) {                                                                           \
            PORTABLE_SPANS.store[dtype](out, values, more, count);                                 \
            return;                                                                                \
        }                                                                                          \
        for (size_t at = 0; at < count - 8; at += 8)                                               \
            put(out, at, load_sum(values, more, at));                                              \
        put(out, count - 8, load_sum(values, more, count - 8));                                    \
    }

DEFINE_STORE(store_u8, DTYPE_U8, put_u8)
DEFINE_STORE(store_f16, DTYPE_F16, put_f16)
DEFINE_STORE(store_bf16, DTYPE_BF16, put_bf16)

void spans_use_avx2(Spans *spans) {
    spans->normalise = normalise;
    spans->draw_noise = draw_noise;
    spans->store[DTYPE_U8] = store_u8;
    spans->store[DTYPE_F16] = store_f16;
    spans->store[DTYPE_BF16] = store_bf16;
}
