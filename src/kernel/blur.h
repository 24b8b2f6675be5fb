/* torchvision's Gaussian blur. */
#pragma once

#include "base/error.h"
#include "base/image.h"

typedef struct {
    int width, height; /* of the kernel: odd */
    double sigma;
} Blur;

/* `target` is another image with the size and channels of `source`. Edges are reflected. Sums are
 * floats, as there, so a value differs, by 1, only where its sum is all but a tie. */
bool blur_image(const Blur *blur, const Image *source, const Image *target, Arena *scratch,
                Error *error);
