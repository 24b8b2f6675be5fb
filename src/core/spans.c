#include "core/spans.h"

static void normalise(float *restrict out, const uint8_t *restrict pixels, size_t count,
                      const SpanScales *restrict scales) {
    for (size_t at = 0; at < count; at += 3)
        for (size_t i = 0; i < 3 && at + i < count; i++) {
            CoreScale by = {scales->scale[i], scales->remainder[i], scales->bias[i]};
            out[at + i] = core_normalise(pixels[at + i], by) * scales->weight;
        }
}

#define DEFINE_STORE(name, Element, cast)                                                          \
    static void name(void *out, const float *values, const float *more, size_t count) {            \
        for (size_t i = 0; i < count; i++)                                                         \
            ((Element *)out)[i] = cast(more ? values[i] + more[i] : values[i]);                    \
    }

DEFINE_STORE(store_u8, uint8_t, core_to_u8)
DEFINE_STORE(store_f32, float, (float))
DEFINE_STORE(store_f16, uint16_t, core_to_f16)
DEFINE_STORE(store_bf16, uint16_t, bf16_from_float)

const Spans PORTABLE_SPANS = {
    .normalise = normalise,
    .draw_noise = span_draw_noise,
    .store = {[DTYPE_U8] = store_u8,
              [DTYPE_F32] = store_f32,
              [DTYPE_F16] = store_f16,
              [DTYPE_BF16] = store_bf16},
};

Spans spans_for(SimdLevel simd) {
    Spans spans = PORTABLE_SPANS;
#ifdef __x86_64__
    if (simd >= SIMD_AVX2)
        spans_use_avx2(&spans);
#else
    (void)simd;
#endif
    return spans;
}
