/* OpenCV's 8-bit HSV, there and back, for kernel/loops/color.h. Each rounding is one that OpenCV's
 * vector loops make. Several loops share the work, so that all that can be done in bytes is. */
#pragma once

#include <math.h>

#include "kernel/kernels.h"

enum { HSV_SHIFT = 12, HSV_HALF = 1 << (HSV_SHIFT - 1) };

typedef struct {
    uint8_t high[HSV_BLOCK], range[HSV_BLOCK];
    int16_t sixths[HSV_BLOCK]; /* the hue in sixths of a turn, times the range */
} HsvParts;

typedef struct {
    uint8_t high[HSV_BLOCK], middle[HSV_BLOCK], low[HSV_BLOCK], sector[HSV_BLOCK];
} HsvLevels;

static inline void hsv_take_apart(const uint8_t *restrict planes, size_t pitch,
                                  HsvParts *restrict parts) {
    for (int i = 0; i < HSV_BLOCK; i++) {
        uint8_t red = planes[i], green = planes[pitch + i], blue = planes[2 * pitch + i];
        uint8_t high = MAX(red, MAX(green, blue)), low = MIN(red, MIN(green, blue));
        uint8_t next = red == high ? green : green == high ? blue : red;
        uint8_t last = red == high ? blue : green == high ? red : green;
        uint8_t primary = red == high ? 0 : green == high ? 2 : 4, range = high - low;
        parts->high[i] = high;
        parts->range[i] = range;
        parts->sixths[i] = (int16_t)(next - last + primary * range);
    }
}

/* `value` times `unit` over `divisor`, by a rounded reciprocal. */
static inline int hsv_divide(int value, int unit, uint8_t divisor) {
    int reciprocal = (int)((float)(unit << HSV_SHIFT) / (float)MAX(divisor, 1) + 0.5F);
    return (value * reciprocal + HSV_HALF) >> HSV_SHIFT;
}

static inline int hsv_gain(int value, int gain) {
    return MIN(value * gain >> HSV_GAIN_SHIFT, 255);
}

static inline void hsv_find_levels(const HsvParts *restrict parts, HsvChange change,
                                   HsvLevels *restrict levels) {
    for (int i = 0; i < HSV_BLOCK; i++) {
        int hue = hsv_divide(parts->sixths[i], HSV_HUES / 6, parts->range[i]) + change.hue;
        hue += hue < 0 ? HSV_HUES : 0;
        hue -= hue >= HSV_HUES ? HSV_HUES : 0;
        int high = hsv_gain(parts->high[i], change.value);
        int strength =
            hsv_gain(hsv_divide(parts->range[i], 255, parts->high[i]), change.saturation);
        float value = (float)high * (1.0F / 255), saturation = (float)strength * (1.0F / 255);
        float sixths = (float)hue * (6.0F / HSV_HUES);
        int sector = (int)sixths;
        float past = sixths - (float)sector, fall = sector & 1 ? past : 1 - past;
        levels->high[i] = (uint8_t)high;
        levels->middle[i] = (uint8_t)(int)(value * fmaf(-saturation, fall, 1) * 255);
        levels->low[i] = (uint8_t)(int)(value * (1 - saturation) * 255);
        levels->sector[i] = (uint8_t)sector;
    }
}

static inline void hsv_put_together(const HsvLevels *restrict levels, uint8_t *restrict reds,
                                    uint8_t *restrict greens, uint8_t *restrict blues) {
    for (int i = 0; i < HSV_BLOCK; i++) {
        uint8_t sector = levels->sector[i], low = levels->low[i];
        uint8_t high = levels->high[i], middle = levels->middle[i];
        uint8_t fading = sector & 1 ? middle : high, growing = sector & 1 ? high : middle;
        reds[i] = sector < 2 ? fading : sector < 4 ? low : growing;
        greens[i] = sector < 2 ? growing : sector < 4 ? fading : low;
        blues[i] = sector < 2 ? low : sector < 4 ? growing : fading;
    }
}

static inline bool hsv_has_color(const HsvParts *parts) {
    uint64_t words[HSV_BLOCK / sizeof(uint64_t)], any = 0;
    memcpy(words, parts->range, sizeof words);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        any |= words[i];
    return any != 0;
}

static inline void change_hsv(uint8_t *planes, size_t pitch, size_t count, HsvChange change) {
    for (uint8_t *reds = planes; reds < planes + count; reds += HSV_BLOCK) {
        HsvParts parts;
        HsvLevels levels;
        hsv_take_apart(reds, pitch, &parts);
        if (hsv_has_color(&parts)) {
            hsv_find_levels(&parts, change, &levels);
            hsv_put_together(&levels, reds, reds + pitch, reds + 2 * pitch);
            continue;
        }
        for (int i = 0; i < HSV_BLOCK; i++) /* gray, as padding is */
            levels.high[i] = (uint8_t)hsv_gain(parts.high[i], change.value);
        for (size_t channel = 0; channel < 3; channel++)
            memcpy(reds + channel * pitch, levels.high, HSV_BLOCK);
    }
}
