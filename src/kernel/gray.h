#pragma once

#include <stdint.h>

#include "base/device_code.h"

/* ITU-R 601's luma, in Pillow's fixed point. */
HOST_AND_DEVICE uint8_t color_gray_of(uint8_t red, uint8_t green, uint8_t blue) {
    return (uint8_t)((19595 * red + 38470 * green + 7471 * blue + (1 << 15)) >> 16);
}
