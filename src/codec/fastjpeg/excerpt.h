/* All that is needed to decode a region of a JPEG file somewhere else. */
#pragma once

#include "codec/fastjpeg/code.h"
#include "codec/fastjpeg/stream.h"

/* It borrows from the decoder, until the next read or open. The locator has passed `mcus`, unless
 * the points come from an entry that was forged. */
typedef struct JpegExcerpt {
    const JpegFrame *frame;
    const Coding *codings;
    Bytes bits;        /* as in a BitStream, and followed by ARENA_SLACK readable bytes */
    Rect region, mcus; /* of the image as it is stored */
    /* To turn the region upright: mirror it, then exchange its axes. */
    bool mirrors_x, mirrors_y, swaps_axes;
    /* Known for the rows of `mcus`, and for the first point behind them if there is one. */
    PointGrid grid;
} JpegExcerpt;
