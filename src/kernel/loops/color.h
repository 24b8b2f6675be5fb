/* The colour loops. They have no branches, so the compiler vectorises them: once for each
 * instruction set, in the file that includes this one. */
#pragma once

#include "kernel/kernels.h"
#include "kernel/loops/hsv.h"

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
        grays[i] = color_gray_of(red[i], green[i], blue[i]);
}

/* Hue is turned in blocks, by several loops, so that all that can be done in bytes is. */
enum { HUE_BLOCK = 64 };

/* A colour by the order of its channels. Its hue, in sixths of a turn, lies gap / range before or
 * after `corner`, which is yellow, cyan or magenta. */
typedef struct {
    uint8_t high[HUE_BLOCK], range[HUE_BLOCK], gap[HUE_BLOCK];
    int8_t corner[HUE_BLOCK], direction[HUE_BLOCK];
} SortedColors;

static inline void sort_channels(const uint8_t *restrict planes, size_t pitch,
                                 SortedColors *restrict sorted) {
    for (int i = 0; i < HUE_BLOCK; i++) {
        uint8_t red = planes[i], green = planes[pitch + i], blue = planes[2 * pitch + i];
        uint8_t high = MAX(red, MAX(green, blue)), low = MIN(red, MIN(green, blue));
        int8_t primary = red == high ? 0 : green == high ? 2 : 4;
        uint8_t next = red == high ? green : green == high ? blue : red;
        uint8_t last = red == high ? blue : green == high ? red : green;
        sorted->high[i] = high;
        sorted->range[i] = high - low;
        sorted->gap[i] = high - MAX(next, last);
        sorted->direction[i] = next < last ? 1 : -1;
        sorted->corner[i] = primary - sorted->direction[i];
    }
}

/* The floor of the exact product with 255, which a float product may round up to. */
static inline int to_byte(float unit) {
    int guess = (int)(unit * 255);
    return guess - (256 * unit - (float)guess < unit);
}

/* One step of the 8-bit hue is worth up to 6 of a channel, and many colours lie right on a step, so
 * each rounding here is one that Pillow makes. */
static inline void find_hues(const SortedColors *restrict sorted, uint8_t shift,
                             uint8_t *restrict hues, uint8_t *restrict saturations) {
    for (int i = 0; i < HUE_BLOCK; i++) {
        uint8_t range = MAX(sorted->range[i], 1), high = MAX(sorted->high[i], 1);
        float gap = (float)(sorted->direction[i] * sorted->gap[i]) / (float)range;
        float turns = ((float)sorted->corner[i] + gap) / 6;
        hues[i] = (uint8_t)to_byte(turns + (turns < 0 ? 1.0F : 0.0F)) + shift;
        saturations[i] = (uint8_t)to_byte((float)sorted->range[i] / (float)high);
    }
}

static inline void make_colors(const uint8_t *restrict hues, const uint8_t *restrict saturations,
                               const uint8_t *restrict highs, uint8_t *restrict reds,
                               uint8_t *restrict greens, uint8_t *restrict blues) {
    for (int i = 0; i < HUE_BLOCK; i++) {
        uint8_t hue = hues[i], high = highs[i];
        uint8_t third = hue - (hue < 85 ? 0 : hue < 170 ? 85 : 170); /* past the last primary */
        bool rises = third < 43;
        uint8_t fall = rises ? 255 - 6 * third : 6 * third - 255;
        uint16_t chroma = high * saturations[i];
        uint8_t low = high - (uint16_t)(chroma + 127) / 255;
        uint8_t middle =
            (uint8_t)(int)((float)high + 0.5F - (float)chroma * (float)fall * (1.0F / (255 * 255)));
        uint8_t fading = rises ? high : middle, growing = rises ? middle : high;
        reds[i] = hue < 85 ? fading : hue < 170 ? low : growing;
        greens[i] = hue < 85 ? growing : hue < 170 ? fading : low;
        blues[i] = hue < 85 ? low : hue < 170 ? growing : fading;
    }
}

static inline void turn_hue(uint8_t *planes, size_t pitch, size_t count, uint8_t shift) {
    for (uint8_t *reds = planes; reds < planes + count; reds += HUE_BLOCK) {
        SortedColors sorted;
        uint8_t hues[HUE_BLOCK], saturations[HUE_BLOCK];
        sort_channels(reds, pitch, &sorted);
        find_hues(&sorted, shift, hues, saturations);
        make_colors(hues, saturations, sorted.high, reds, reds + pitch, reds + 2 * pitch);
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
    kernels->change_hsv = change_hsv;
    kernels->smooth = smooth;
}
