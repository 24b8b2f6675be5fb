/* Samples of one component, from coefficients to pixels. */
#pragma once

#include "codec/fastjpeg/frame.h"

/* Holds a rectangle of a component's blocks, with a margin at each side of each row. */
typedef struct {
    uint8_t *samples;
    ptrdiff_t stride;
    Rect blocks;
    int block_width, block_height; /* in samples: BLOCK_SIDE, unless the image is shrunk */
    int16_t quantiser[BLOCK_SIZE]; /* in zigzag order */
} Plane;

enum { PLANE_MARGIN = 64 };

/* `x` and `y` count the component's samples from the image's corner. */
static inline uint8_t *plane_at(const Plane *plane, int x, int y) {
    return plane->samples + (y - plane->blocks.top * plane->block_height) * plane->stride +
           (x - plane->blocks.left * plane->block_width);
}

/* Blocks that lie side by side in a plane. */
typedef struct {
    const int16_t *coefficients; /* of the first MCU's leftmost block, in zigzag order */
    int across;                  /* blocks in each MCU: 1 or 2 */
    int mcu_size;                /* coefficients from one MCU to the next */
    int count;                   /* of blocks */
    uint8_t *out;
} BlockRun;

/* libjpeg-turbo's accurate integer IDCT. False where its result depends on its code path. */
typedef bool InverseDct(const Plane *plane, const BlockRun *run);
InverseDct inverse_dct_avx2, inverse_dct_avx512;
/* The same for smaller blocks: 4x4, 2x2, or one row of 1 or 2 equal samples. */
InverseDct reduced_dct_avx2;

/* Upsamples and converts `region` of three planes into `out`, as libjpeg-turbo does. Rows are
 * written in order, so each may replace the row of samples above its own, and may be overrun to a
 * multiple of PLANE_MARGIN pixels. `scratch` has room for two rows of samples, with two margins
 * each. */
typedef void PlanesToRgb(const Plane *planes, const JpegFrame *frame, Rect region, const Image *out,
                         uint8_t *scratch);
PlanesToRgb planes_to_rgb_avx2, planes_to_rgb_avx512;
