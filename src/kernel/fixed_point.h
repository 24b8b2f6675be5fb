/* Pillow's arithmetic for resizing bytes, in pieces that fit a multiplier of 16-bit pairs. A sum
 * starts at a half, adds values times whole weights, and is shifted down and clamped to a byte.
 * Sums are taken modulo 2^32: the pieces may overflow, but the whole fits. */
#pragma once

#include <stdint.h>

#include "base/device_code.h"
#include "base/macros.h"

enum {
    WEIGHT_SHIFT = 22, /* a weight of 1 is 1 << WEIGHT_SHIFT; all lie between -2 and 2 */
    SUM_START = 1 << (WEIGHT_SHIFT - 1),
    SPARE_BITS = 32 - 8 - WEIGHT_SHIFT, /* above a sum that needs no clamping */
    LOW_BITS = 8,                       /* a weight is cut into these, and 16 high ones */
    LOW_MASK = (1 << LOW_BITS) - 1,
};

HOST_AND_DEVICE uint8_t byte_of_sum(uint32_t sum) {
    return (uint8_t)CLAMP((int32_t)sum >> WEIGHT_SHIFT, 0, 255);
}

/* A byte as two signed words: itself, and 256 times its distance from 128. One multiplication of
 * pairs by a spread_weight then gives its product with the whole weight, less spread_shortfall. */
typedef uint32_t Spread;

#define SPREAD_SIGN UINT32_C(0x80000000)

static inline Spread spread_byte(uint8_t value) {
    return (value | (uint32_t)value << 24) ^ SPREAD_SIGN;
}

static inline uint32_t spread_weight(int32_t weight) {
    return (weight & LOW_MASK) | (uint32_t)(weight >> LOW_BITS) << 16;
}

static inline uint32_t spread_shortfall(int32_t weight) {
    return (uint32_t)(weight & ~LOW_MASK) * 128;
}

static inline uint32_t spread_product(Spread value, uint32_t weight) {
    return (uint32_t)((int16_t)value * (int16_t)weight +
                      (int16_t)(value >> 16) * (int16_t)(weight >> 16));
}
