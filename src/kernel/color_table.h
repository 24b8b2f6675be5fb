/* Changes of colour that take each value by itself, as Pillow's ImageOps does. */
#pragma once

#include "base/image.h"

/* A new value for each value of each channel. */
typedef struct {
    uint8_t values[3][256];
} ColorTable;

ColorTable color_table_invert(void);
/* Keeps the highest `bits` bits, 0 to 8. */
ColorTable color_table_posterize(int bits);
/* Inverts the values from `threshold` up. */
ColorTable color_table_solarize(double threshold);
/* Adds `gain` to the values under 128. */
ColorTable color_table_solarize_add(int gain);
/* Adds each channel's shift, clamps, and cuts off the fraction. */
ColorTable color_table_shift(const double shifts[3]);
ColorTable color_table_autocontrast(const Image *image);
ColorTable color_table_equalize(const Image *image);
