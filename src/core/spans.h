/* The CPU core's inner loops, over runs of elements. They touch nothing beyond a run, and give the
 * same bytes at every SimdLevel. They are ours since oneDNN has only reference code, a hundred
 * times slower, for a scale with a shift and for the 16-bit types. */
#pragma once

#include "base/machine.h"
#include "core/element.h"

/* Enough to load a vector of 8 at any of 3 phases. */
enum { SPAN_SCALE_COUNT = 8 + 2 };

/* A CoreScale for each element, with a period of 3. */
typedef struct {
    float scale[SPAN_SCALE_COUNT], remainder[SPAN_SCALE_COUNT], bias[SPAN_SCALE_COUNT];
    float weight; /* multiplies the result */
} SpanScales;

typedef struct {
    uint32_t key[2], counter;
    float mean, deviation, weight;
} Noise;

/* Casts `values`, after adding `more` to them unless that is NULL. */
typedef void StoreSpan(void *out, const float *values, const float *more, size_t count);

typedef struct {
    void (*normalise)(float *out, const uint8_t *pixels, size_t count, const SpanScales *scales);
    void (*draw_noise)(float *out, size_t count, Noise noise);
    StoreSpan *store[DTYPE_BF16 + 1];
} Spans;

Spans spans_for(SimdLevel simd);
extern const Spans PORTABLE_SPANS;
void spans_use_avx2(Spans *spans);

/* Here so that the compiler can vectorise it for each instruction set. */
static inline void span_draw_noise(float *out, size_t count, Noise noise) {
    for (int i = 0; i < (int)count; i++) {
        float draw = core_noise(noise.key[0], noise.key[1], noise.counter + (uint32_t)i);
        out[i] = (noise.mean + noise.deviation * draw) * noise.weight;
    }
}
