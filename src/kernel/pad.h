/* Padding, as torchvision's Pad. */
#pragma once

#include "base/image.h"

typedef enum {
    PAD_CONSTANT,
    PAD_EDGE,      /* a a | a b c */
    PAD_REFLECT,   /* c b | a b c */
    PAD_SYMMETRIC, /* b a | a b c */
} PadMode;

typedef struct {
    int left, top; /* where the source's corner lies in the target; negative values crop */
    PadMode mode;
    uint8_t fill[3];         /* for PAD_CONSTANT, in a photo; */
    const float *plain_fill; /* and for each band of an F32 image, where NULL is 0 */
} Padding;

/* Fills `target`, another image of any size with the type and channels of `source`, so one call can
 * pad and crop. Padding wider than the source goes on mirroring, as NumPy's does. */
void pad_image(const Padding *padding, const Image *source, const Image *target);
