/* Views of 8-bit pixels, and what may travel with them. */
#pragma once

#include "base/arena.h"

typedef struct {
    int left, top, width, height;
} Rect;

/* Borrowed pixels, interleaved: 1 channel (gray, or a mask's indices) or 3 (RGB). At least
 * ARENA_SLACK bytes past the end of every row are readable, so kernels need no tail for loads. */
typedef struct {
    uint8_t *pixels;
    int width, height, channels;
    ptrdiff_t stride;
} Image;

/* An object's corners in pixels, and its class. */
typedef struct {
    float x1, y1, x2, y2;
    int64_t label;
} Box;

static inline uint8_t *image_row(const Image *image, int y) {
    return image->pixels + y * image->stride;
}

/* `region` must lie inside the image. */
static inline Image image_region(const Image *image, Rect region) {
    uint8_t *corner = image_row(image, region.top) + (ptrdiff_t)region.left * image->channels;
    return (Image){corner, region.width, region.height, image->channels, image->stride};
}

/* Unset pixels without gaps between rows. */
static inline Image image_alloc(Arena *arena, int width, int height, int channels) {
    ptrdiff_t stride = (ptrdiff_t)width * channels;
    return (Image){(uint8_t *)arena_alloc(arena, stride * height), width, height, channels, stride};
}
