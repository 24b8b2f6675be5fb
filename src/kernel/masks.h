/* A sample's instance masks, kept as the changes from each row to the next until they are painted
 * where they are delivered. */
#pragma once

#include "base/outline.h"

/* From row `y` on, the pixels from `left` up to `right` have `value`. */
typedef struct {
    int32_t y, left, right, value;
} MaskChange;

/* The changes are in the order of their rows, and start from zeros. */
typedef struct {
    MaskChange *changes;
    size_t count;
} Mask;

/* The bars lie in an image of `size`. */
Mask mask_of_bars(Bars bars, Size size, Arena *arena);
/* Writes every byte of an image of `size`, which is at least the mask's. */
void mask_paint(Mask mask, Size size, uint8_t *out);

/* Holds no pointer. Each mask follows it: the number of its changes as 64 bits, and they. */
typedef struct {
    Size size;
    uint64_t count;
} MaskSet;

size_t mask_set_size(const Mask *masks, size_t count);
void mask_set_write(MaskSet *set, Size size, const Mask *masks, size_t count);
/* Paints them one after another. */
void mask_set_paint(const MaskSet *set, Size size, uint8_t *out);
