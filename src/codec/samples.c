#include "codec/samples.h"

typedef union {
    uint8_t bytes[8];
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
} StoredNumber;

static inline StoredNumber load_number(const uint8_t *at, size_t size, bool swaps) {
    StoredNumber number = {0};
    memcpy(number.bytes, at, size);
    for (size_t i = 0; swaps && i < size; i++)
        number.bytes[i] = at[size - 1 - i];
    return number;
}

/* A loop for each type, so that its size is a constant. */
#define COPY(type, member, value)                                                                  \
    for (size_t i = 0; i < count; i++) {                                                           \
        StoredNumber number = load_number(run.first + i * run.step, sizeof number.member, swaps);  \
        ((type *)out)[i * out_step] = (type)(value);                                               \
    }                                                                                              \
    break

static bool needs_swapping(SampleRun run) {
    return dtype_size(run.dtype) > 1 &&
           run.is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

static bool is_verbatim(SampleRun run) {
    return !needs_swapping(run) && run.step == dtype_size(run.dtype) &&
           run.dtype == sample_image_type(run.dtype);
}

bool samples_are_ready(SampleRun run) {
    return is_verbatim(run) && (uintptr_t)run.first % run.step == 0;
}

void samples_copy(SampleRun run, size_t count, uint8_t *out, size_t out_step) {
    bool swaps = needs_swapping(run);
    if (is_verbatim(run) && out_step == 1) {
        memcpy(out, run.first, count * run.step);
        return;
    }
    switch (run.dtype) {
    case DTYPE_U16:
        COPY(uint16_t, u16, number.u16);
    case DTYPE_U32:
        COPY(float, u32, number.u32);
    case DTYPE_U64:
        COPY(float, u64, number.u64);
    case DTYPE_I8:
        COPY(float, i8, number.i8);
    case DTYPE_I16:
        COPY(float, i16, number.i16);
    case DTYPE_I32:
        COPY(float, i32, number.i32);
    case DTYPE_I64:
        COPY(float, i64, number.i64);
    case DTYPE_F16:
        COPY(float, u16, f16_value(number.u16));
    case DTYPE_F32:
        COPY(float, f32, number.f32);
    case DTYPE_F64:
        COPY(float, f64, number.f64);
    default:
        COPY(uint8_t, i8, number.bytes[0]);
    }
}

/* Four bands of one pixel are gathered, and stored at once. */
static inline __attribute__((always_inline)) void interleave_four(size_t size,
                                                                  const uint8_t *const *firsts,
                                                                  size_t bands, size_t count,
                                                                  uint8_t *out) {
    const uint8_t *in[4] = {firsts[0], firsts[1], firsts[2], firsts[3]};
    for (size_t x = 0; x < count; x++, out += bands * size) {
        uint8_t four[4 * sizeof(float)];
        for (size_t i = 0; i < 4; i++)
            memcpy(four + i * size, in[i] + x * size, size);
        memcpy(out, four, 4 * size);
    }
}

void samples_interleave(SampleRun run, const uint8_t *const *firsts, size_t bands, size_t count,
                        uint8_t *out) {
    size_t size = dtype_size(sample_image_type(run.dtype));
    bool goes_by_four = bands >= 4 && is_verbatim(run);
    for (size_t next = 0; goes_by_four && next < bands; next += 4) {
        size_t band = MIN(next, bands - 4);
        if (size == 1)
            interleave_four(1, firsts + band, bands, count, out + band);
        else if (size == 2)
            interleave_four(2, firsts + band, bands, count, out + 2 * band);
        else
            interleave_four(4, firsts + band, bands, count, out + 4 * band);
    }
    for (size_t band = 0; !goes_by_four && band < bands; band++) {
        run.first = firsts[band];
        samples_copy(run, count, out + band * size, bands);
    }
}
