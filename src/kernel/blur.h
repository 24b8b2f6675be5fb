/* torchvision's Gaussian blur. */
#pragma once

#include "base/error.h"
#include "base/image.h"

typedef struct {
    int width, height; /* of the kernel: odd */
    double sigma;
} Blur;

/* `target` is another image with the size and channels of `source`. Edges are reflected. Nearly all
 * values are within 1 of torchvision's; fine stripes of black and white may be 3 off. */
bool blur_image(const Blur *blur, const Image *source, const Image *target, Arena *scratch,
                Error *error);
