/* The plain path's loops, in plain C. */
#include "kernel/half.h"
#include "kernel/kernels.h"

#define WEIGH_ROWS(Sample)                                                                         \
    for (size_t i = 0; i < count; i++)                                                             \
        out[i] = (float)((const Sample *)sum->first)[i] * sum->weights[0];                         \
    for (int tap = 1; tap < sum->length; tap++) {                                                  \
        const Sample *row = (const Sample *)(sum->first + tap * sum->stride);                      \
        for (size_t i = 0; i < count; i++)                                                         \
            out[i] = fmaf((float)row[i], sum->weights[tap], out[i]);                               \
    }

static void weigh_rows(const PlainSum *sum, size_t count, float *restrict out) {
    if (sum->dtype == DTYPE_U8) {
        WEIGH_ROWS(uint8_t)
    } else if (sum->dtype == DTYPE_U16) {
        WEIGH_ROWS(uint16_t)
    } else {
        WEIGH_ROWS(float)
    }
}

static void weigh_pixels(const FloatTaps *taps, const float *pixels, size_t bands,
                         float *restrict out) {
    for (size_t x = 0; x < (size_t)taps->count; x++) {
        const float *weights = taps->weights + x * taps->longest;
        const float *in = pixels + taps->first[x] * bands;
        for (size_t band = 0; band < bands; band++) {
            float sum = in[band] * weights[0];
            for (int tap = 1; tap < taps->length[x]; tap++)
                sum = fmaf(in[tap * bands + band], weights[tap], sum);
            *out++ = sum;
        }
    }
}

static void split_bands(const float *pixels, size_t count, size_t bands, float *restrict planes,
                        size_t pitch) {
    for (size_t band = 0; band < bands; band++)
        for (size_t x = 0; x < count; x++)
            planes[band * pitch + x] = pixels[x * bands + band];
}

static inline float scaled_value(const PlainCast *cast, const float *values, size_t i) {
    float value = cast->largest > 0 ? rintf(CLAMP(values[i], 0, cast->largest)) : values[i];
    if (!cast->scales)
        return value;
    return scale_value(value, cast->scales[i * cast->step], cast->remainder,
                       cast->biases[i * cast->step]);
}

#define CAST(Element, convert)                                                                     \
    for (size_t i = 0; i < count; i++)                                                             \
        ((Element *)out)[i] = convert(scaled_value(cast, values, i));                              \
    break

static void cast_values(const PlainCast *cast, const float *values, size_t count,
                        void *restrict out) {
    switch (cast->dtype) {
    case DTYPE_U8:
        CAST(uint8_t, (uint8_t));
    case DTYPE_U16:
        CAST(uint16_t, (uint16_t));
    case DTYPE_I64:
        CAST(int64_t, (int64_t));
    case DTYPE_F16:
        CAST(uint16_t, f16_from_float);
    case DTYPE_BF16:
        CAST(uint16_t, bf16_from_float);
    default:
        CAST(float, (float));
    }
}

void add_plain_kernels(Kernels *kernels) {
    kernels->weigh_rows = weigh_rows;
    kernels->weigh_pixels = weigh_pixels;
    kernels->split_bands = split_bands;
    kernels->cast_values = cast_values;
}
