/* The last steps of an element, alike on host and device: its scale, and the bits of 16-bit floats,
 * rounded to nearest even as the hardware does. Every NaN becomes the same one. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/device_code.h"

HOST_AND_DEVICE uint32_t float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* value * (scale + remainder) + bias. An infinite value needs a remainder of 0. */
HOST_AND_DEVICE float scale_value(float value, float scale, float remainder, float bias) {
    return fmaf(value, scale, remainder != 0 ? fmaf(value, remainder, bias) : bias);
}

enum { BF16_NAN = 0x7fc0, F16_NAN = 0x7e00 };

HOST_AND_DEVICE uint16_t bf16_from_float(float value) {
    if (isnan(value))
        return BF16_NAN;
    uint32_t bits = float_bits(value);
    return (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

HOST_AND_DEVICE uint16_t f16_from_float(float value) {
    if (isnan(value))
        return F16_NAN;
    uint32_t sign = float_bits(value) >> 16 & 0x8000;
    float size = fabsf(value);
    if (size >= 0x1p16F)
        return (uint16_t)(sign | 0x7c00);
    /* Beside 0.5, a float's last bit is worth 2^-24, which is the step of the subnormals. */
    if (size < 0x1p-14F)
        return (uint16_t)(sign | (float_bits(size + 0.5F) - float_bits(0.5F)));
    uint32_t bits = float_bits(size) - ((127 - 15) << 23);
    return (uint16_t)(sign | (bits + 0xfff + (bits >> 13 & 1)) >> 13);
}
