/* Noise on 8-bit values. They can only move by whole levels, so a table stands for the whole
 * distribution, and a draw is one look-up. */
#pragma once

#include "base/image.h"
#include "base/random.h"

/* Equally likely shifts. So many reach 4.3 deviations of a normal distribution. */
typedef struct {
    int16_t shifts[UINT16_MAX + 1];
} NoiseTable;

typedef enum { NOISE_NEAREST, NOISE_TRUNCATED /* towards 0 */ } NoiseRounding;

/* `mean` and `deviation` are in levels. */
const NoiseTable *noise_table_normal(double mean, double deviation, NoiseRounding rounding,
                                     Arena *arena);

/* Shifts each value by a draw of its own, and clamps it. `target` has the size and channels of
 * `source`, and may be the same image. */
void noise_add(const NoiseTable *table, Random *random, const Image *source, const Image *target);
