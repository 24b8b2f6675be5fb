/* Views of pixels, and what may travel with them. */
#pragma once

#include "base/arena.h"
#include "base/tensor.h"

typedef struct {
    int width, height;
} Size;

typedef struct {
    int left, top, width, height;
} Rect;

/* Borrowed pixels, with their bands interleaved. At least ARENA_SLACK bytes past the end of every
 * row are readable, so kernels need no tail for loads. */
typedef struct {
    uint8_t *pixels;
    int width, height, channels;
    ptrdiff_t stride; /* in bytes */
    DType dtype;      /* U8, U16 or F32 */
} Image;

/* An object's corners in pixels, and its class. */
typedef struct {
    float x1, y1, x2, y2;
    int64_t label;
} Box;

static inline uint8_t *image_row(const Image *image, int y) {
    return image->pixels + y * image->stride;
}

static inline size_t image_pixel_size(const Image *image) {
    return image->channels * (image->dtype == DTYPE_U8 ? 1 : dtype_size(image->dtype));
}

/* Gray or RGB bytes, which the tuned kernels take. */
static inline bool pixels_are_photo(DType dtype, int channels) {
    return dtype == DTYPE_U8 && (channels == 1 || channels == 3);
}

static inline bool image_is_photo(const Image *image) {
    return pixels_are_photo(image->dtype, image->channels);
}

/* Of U8 and U16, which ToTensor divides by it; 0 for any other type. */
static inline float dtype_largest_pixel(DType dtype) {
    return dtype == DTYPE_U8 ? UINT8_MAX : dtype == DTYPE_U16 ? UINT16_MAX : 0;
}

/* `region` must lie inside the image. */
static inline Image image_region(const Image *image, Rect region) {
    Image part = *image;
    part.pixels = image_row(image, region.top) + region.left * image_pixel_size(image);
    part.width = region.width;
    part.height = region.height;
    return part;
}

/* Unset pixels without gaps between rows. */
static inline Image image_alloc_typed(Arena *arena, int width, int height, int channels,
                                      DType dtype) {
    Image image = {NULL, width, height, channels, 0, dtype};
    image.stride = (ptrdiff_t)(width * image_pixel_size(&image));
    image.pixels = (uint8_t *)arena_alloc(arena, image.stride * height);
    return image;
}

static inline Image image_alloc(Arena *arena, int width, int height, int channels) {
    return image_alloc_typed(arena, width, height, channels, DTYPE_U8);
}
