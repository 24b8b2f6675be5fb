/* Changes of colour, to the same bytes as Pillow's ImageEnhance and ImageOps, which torchvision
 * calls. Images have 1 or 3 channels. Unless a function says otherwise, `target` has the size and
 * channels of `source`, and may be the same image. */
#pragma once

#include "base/image.h"
#include "base/machine.h"
#include "kernel/color_table.h"
#include "kernel/gray.h"

void color_look_up(SimdLevel simd, const Image *source, const ColorTable *table,
                   const Image *target);

/* A factor of 1 changes nothing, and 0 gives black, the mean gray, each pixel's gray, and a
 * smoothed image. */
void color_brightness(SimdLevel simd, const Image *source, double factor, const Image *target);
void color_contrast(SimdLevel simd, const Image *source, double factor, const Image *target);
void color_saturation(SimdLevel simd, const Image *source, double factor, const Image *target);
void color_sharpness(SimdLevel simd, const Image *source, double factor, const Image *target,
                     Arena *scratch);

/* Turns the hue by `turns`, from -0.5 to 0.5. */
void color_hue(SimdLevel simd, const Image *source, double turns, const Image *target);

/* As OpenCV's 8-bit HSV gives it, where each result is truncated: turns the hue, and multiplies the
 * saturation and the value by factors from 0 to 2. A gray image has only the value. */
void color_hsv(SimdLevel simd, const Image *source, double turns, double saturation, double value,
               const Image *target);

/* Puts each pixel's gray in every channel of `target`, which may have 1 or 3 whatever `source` has.
 * The two may be the same image only if they have equal channels. */
void color_gray(SimdLevel simd, const Image *source, const Image *target);

/* Channel c of `target` gets channel order[c] of `source`. Both have 3. */
void color_permute(const Image *source, const int order[3], const Image *target);
