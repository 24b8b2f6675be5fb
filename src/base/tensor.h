/* Element types and layouts. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    DTYPE_U8,
    DTYPE_F32,
    DTYPE_F16,
    DTYPE_BF16,
    DTYPE_BOOL,
    DTYPE_I8,
    DTYPE_I16,
    DTYPE_I32,
    DTYPE_I64,
    DTYPE_U16,
    DTYPE_U32,
    DTYPE_U64,
    DTYPE_F64,
    DTYPE_COUNT,
} DType;

typedef enum { LAYOUT_NCHW, LAYOUT_NHWC } Layout;

enum { TENSOR_MAX_RANK = 8 };

size_t dtype_size(DType dtype);
/* As safetensors spells it: "F32". */
const char *dtype_name(DType dtype);

double f16_value(uint16_t bits);
