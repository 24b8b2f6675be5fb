/* The colour loops. They have no branches, so the compiler vectorises them: once for each
 * instruction set, in the file that includes this one. */
#pragma once

#include <math.h>

#include "kernel/kernels.h"

static inline void blend(const uint8_t *base, const uint8_t *values, size_t count, float factor,
                         uint8_t *out) {
    for (size_t i = 0; i < count; i++) {
        int value = (int)((float)base[i] + factor * (float)(values[i] - base[i]));
        value = MAX(value, 0);
        out[i] = (uint8_t)MIN(value, 255);
    }
}

static inline void gray(const uint8_t *restrict planes, size_t pitch, size_t count,
                        uint8_t *restrict grays) {
    const uint8_t *red = planes, *green = planes + pitch, *blue = planes + 2 * pitch;
    for (size_t i = 0; i < count; i++)
        grays[i] = (uint8_t)((19595 * red[i] + 38470 * green[i] + 7471 * blue[i] + 32768) >> 16);
}

static inline float larger(float a, float b) {
    return a > b ? a : b;
}

static inline float smaller(float a, float b) {
    return a < b ? a : b;
}

static inline float whole_part(float value) {
    return (float)(int)value;
}

/* The floor of the exact product with 255, which a float product may round up to. */
static inline float to_byte(float unit) {
    float guess = whole_part(unit * 255);
    return guess - (256 * unit - guess < unit ? 1.0F : 0.0F);
}

/* From 0 to 1. One step of the 8-bit hue is worth up to 6 of a channel, and many colours lie right
 * on a step, so each rounding here is one that Pillow makes. */
static inline float hue_of(float red, float green, float blue, float high, float low) {
    float start = red == high ? 0.0F : green == high ? 2.0F : 4.0F;
    float next = red == high ? green : green == high ? blue : red;
    float last = red == high ? blue : green == high ? red : green;
    float gap = (high - larger(next, last)) / larger(high - low, 1);
    float sixths = next < last ? start - 1 + gap : start + 1 - gap;
    return sixths / 6 + (sixths < 0 ? 1.0F : 0.0F);
}

/* How far a channel falls below the highest, in 255ths of the saturation, at a distance from its
 * own hue that is counted in 255ths of a sixth of a turn. */
static inline float fall_at(float distance) {
    return smaller(larger(distance - 255, 0), 255);
}

static inline uint8_t channel_of(float high, float saturation, float fall) {
    return (uint8_t)(int)(high + 0.5F - high * saturation * fall * (1.0F / (255 * 255)));
}

static inline void turn_hue(uint8_t *planes, size_t pitch, size_t count, uint8_t shift) {
    uint8_t *reds = planes, *greens = planes + pitch, *blues = planes + 2 * pitch;
    for (size_t i = 0; i < count; i++) {
        float red = reds[i], green = greens[i], blue = blues[i];
        float high = larger(red, larger(green, blue)), low = smaller(red, smaller(green, blue));
        float saturation = to_byte((high - low) / larger(high, 1));
        int hue = ((int)to_byte(hue_of(red, green, blue, high, low)) + shift) & 255;
        float angle = 6 * (float)hue;
        reds[i] = channel_of(high, saturation, fall_at(765 - fabsf(angle - 765)));
        greens[i] = channel_of(high, saturation, fall_at(fabsf(angle - 510)));
        blues[i] = channel_of(high, saturation, fall_at(fabsf(angle - 1020)));
    }
}

static inline void smooth(const uint8_t *restrict values, ptrdiff_t stride, int channels,
                          size_t count, uint8_t *restrict out) {
    const uint8_t *left = values - channels, *right = values + channels;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++) {
        uint16_t sum = left[i - stride] + values[i - stride] + right[i - stride] + left[i] +
                       5 * values[i] + right[i] + left[i + stride] + values[i + stride] +
                       right[i + stride] + 13 / 2;
        out[i] = (uint8_t)(sum / 13);
    }
}

static inline void add_color_loops(Kernels *kernels) {
    kernels->blend = blend;
    kernels->gray = gray;
    kernels->turn_hue = turn_hue;
    kernels->smooth = smooth;
}
