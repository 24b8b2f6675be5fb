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
} Number;

static inline Number load_number(const uint8_t *at, size_t size, bool swaps) {
    Number number = {0};
    for (size_t i = 0; i < size; i++)
        number.bytes[i] = at[swaps ? size - 1 - i : i];
    return number;
}

/* A loop for each type, so that its size is a constant. */
#define COPY(type, member, value)                                                                  \
    for (size_t i = 0; i < count; i++) {                                                           \
        Number number = load_number(run.first + i * run.step, sizeof number.member, swaps);        \
        ((type *)out)[i * out_step] = (type)(value);                                               \
    }                                                                                              \
    break

void samples_copy(SampleRun run, size_t count, uint8_t *out, size_t out_step) {
    size_t size = dtype_size(run.dtype);
    bool swaps = size > 1 && run.is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    if (!swaps && run.step == size && out_step == 1 && run.dtype == sample_image_type(run.dtype)) {
        memcpy(out, run.first, count * size);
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
