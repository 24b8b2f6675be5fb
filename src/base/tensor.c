#include "base/tensor.h"

#include <math.h>

static const struct {
    const char *name;
    size_t size;
} DTYPES[DTYPE_COUNT] = {
    [DTYPE_U8] = {"U8", 1},     [DTYPE_F32] = {"F32", 4},   [DTYPE_F16] = {"F16", 2},
    [DTYPE_BF16] = {"BF16", 2}, [DTYPE_BOOL] = {"BOOL", 1}, [DTYPE_I8] = {"I8", 1},
    [DTYPE_I16] = {"I16", 2},   [DTYPE_I32] = {"I32", 4},   [DTYPE_I64] = {"I64", 8},
    [DTYPE_U16] = {"U16", 2},   [DTYPE_U32] = {"U32", 4},   [DTYPE_U64] = {"U64", 8},
    [DTYPE_F64] = {"F64", 8},
};

size_t dtype_size(DType dtype) {
    return DTYPES[dtype].size;
}

const char *dtype_name(DType dtype) {
    return DTYPES[dtype].name;
}

double f16_value(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}
