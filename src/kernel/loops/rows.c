/* Rearranging and converting runs of pixels, in plain C. */
#include "kernel/half.h"
#include "kernel/kernels.h"

static void split(const uint8_t *restrict pixels, size_t count, uint8_t *restrict planes,
                  size_t pitch) {
    for (size_t i = 0; i < count; i++) {
        for (size_t c = 0; c < 3; c++)
            planes[c * pitch + i] = pixels[3 * i + c];
    }
}

static void join(const uint8_t *restrict planes, size_t pitch, size_t count,
                 uint8_t *restrict pixels) {
    for (size_t i = 0; i < count; i++) {
        for (size_t c = 0; c < 3; c++)
            pixels[3 * i + c] = planes[c * pitch + i];
    }
}

static void mirror(const uint8_t *pixels, size_t count, int channels, uint8_t *mirrored) {
    for (int c = 0; c < channels; c++) {
        for (size_t i = 0; i < count; i++)
            mirrored[i * channels + c] = pixels[(count - 1 - i) * channels + c];
    }
}

static inline void convert_one(const Conversion *conversion, const uint8_t *values, size_t i,
                               size_t phase, void *out) {
    float value = fmaf((float)values[i] * conversion->gain, conversion->scale[phase],
                       conversion->bias[phase]);
    if (conversion->dtype == DTYPE_F32)
        ((float *)out)[i] = value;
    else if (conversion->dtype == DTYPE_F16)
        ((uint16_t *)out)[i] = f16_from_float(value);
    else
        ((uint16_t *)out)[i] = bf16_from_float(value);
}

static void convert(const Conversion *conversion, const uint8_t *values, size_t count,
                    void *restrict out) {
    size_t i = 0;
    for (; i + 3 <= count; i += 3) {
        for (size_t phase = 0; phase < 3; phase++)
            convert_one(conversion, values, i + phase, phase, out);
    }
    for (; i < count; i++)
        convert_one(conversion, values, i, i % 3, out);
}

static void fence(void) {
    /* Nothing here streams. */
}

void add_row_kernels(Kernels *kernels) {
    kernels->split = split;
    kernels->join = join;
    kernels->mirror = mirror;
    kernels->convert = convert;
    kernels->fence = fence;
}
