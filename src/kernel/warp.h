/* Affine and perspective warps, as Pillow's Image.transform makes them. */
#pragma once

#include "kernel/resize.h"

typedef struct {
    /* Pillow's coefficients a to h. The target's point (x, y) shows the source's point
     * (a x + b y + c, d x + e y + f) / (g x + h y + 1), with pixel centres at halves. */
    double matrix[8];
    Filter filter;           /* nearest, bilinear or bicubic */
    uint8_t fill[3];         /* where that point is outside the source: in a photo; */
    const float *plain_fill; /* and for each band of an F32 image, where NULL is 0 */
    WarpPart part;
} Warp;

/* The pixels of a `source` that `window` of the warped image depends on: one or more. */
Rect warp_source_region(const Warp *warp, Rect window, Size source);

/* `target` is another image, of any size, with the type and channels of `source`. The bytes are
 * Pillow's at every SimdLevel, but for FILTER_NEAREST's ties in affine warps that reach past
 * coordinate 32767. */
void warp_image(SimdLevel simd, const Warp *warp, const Image *source, const Image *target,
                Arena *scratch);
