/* Pillow's ImageFilter.GaussianBlur: three passes of a box with soft ends along each axis. */
#pragma once

#include "base/image.h"

/* To Pillow's bytes. `target` has the size and channels of `source`, and may be the same image. The
 * time grows with `sigma`, which is meant to be a few pixels. */
void box_blur_image(float sigma, const Image *source, const Image *target, Arena *scratch);
