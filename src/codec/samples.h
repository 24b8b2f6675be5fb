/* Single samples of the formats that store them raw. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/bytes.h"

/* Of up to 12 bits, packed from each byte's high end. It may read the byte after the sample. */
static inline unsigned packed_sample(const uint8_t *row, size_t index, int bits) {
    size_t first = index * bits;
    return load_be16(row + first / 8) >> (16 - bits - first % 8) & ((1U << bits) - 1);
}

/* Pillow takes real samples to run from 0 to 255, and cuts off the fraction. */
static inline uint8_t real_sample(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value > 0 ? (uint8_t)MIN(value, 255) : 0;
}
