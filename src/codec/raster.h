/* Pixels as a codec yields them, and their conversion to RGB or gray by Pillow's arithmetic. */
#pragma once

#include "base/error.h"
#include "base/image.h"

typedef enum {
    PIXEL_GRAY,
    PIXEL_BILEVEL, /* a byte of 0 or 1 */
    PIXEL_PALETTE,
    PIXEL_RGB,
    PIXEL_RGBX, /* the fourth byte is dropped */
    PIXEL_CMYK,
    PIXEL_CMYK_INVERTED, /* 0 is full ink, as JPEG stores it */
    PIXEL_BANDS,         /* any number of them, of any type that an Image has */
    PIXEL_FORMAT_COUNT,
} PixelFormat;

typedef struct {
    uint8_t colors[256][3];
} Palette;

/* Borrowed, with an Image's slack behind each row. */
typedef struct {
    PixelFormat format;
    Rect area;       /* the part of the image that is held */
    uint8_t *pixels; /* its top left corner */
    ptrdiff_t stride;
    const Palette *palette; /* for PIXEL_PALETTE */
    /* For PIXEL_BANDS. */
    int bands;
    DType dtype;
    bool ends_in_alpha;
} Raster;

size_t raster_pixel_size(const Raster *raster);

/* Unset pixels without gaps between rows, in any format but PIXEL_BANDS. */
Raster raster_alloc(Arena *arena, PixelFormat format, Rect area);
/* Sets every byte of such a raster. */
void raster_fill(const Raster *raster, uint8_t value);
/* A black palette, to be filled. */
Palette *raster_add_palette(Raster *raster, Arena *arena);
/* Both borrow `image`, which holds `area`. The first is gray or RGB where the image is. */
Raster raster_of_image(const Image *image, Rect area);
Raster raster_of_bands(const Image *image, Rect area);

/* `y` counts from the top of the area. */
static inline uint8_t *raster_row(const Raster *raster, int y) {
    return raster->pixels + y * raster->stride;
}

/* A view of `region`, which lies in the area. */
Raster raster_region(const Raster *raster, Rect region);
/* The same as an Image. Outside PIXEL_BANDS it has a channel for each byte of a pixel. */
Image raster_view(const Raster *raster, Rect region);

/* That region as bytes in 1 or 3 channels: a view of the raster, or in the arena. */
Image raster_convert(const Raster *raster, Rect region, int channels, Arena *arena);
