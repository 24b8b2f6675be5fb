#include "codec/raster.h"

#include "codec/samples.h"
#include "kernel/color.h"

typedef struct {
    const uint8_t *pixels;
    int width;
    const Palette *palette;
} RasterRow;

typedef void RowConverter(RasterRow row, uint8_t *restrict out);

static void gray_to_rgb(RasterRow row, uint8_t *restrict out) {
    for (int x = 0; x < row.width; x++, out += 3) {
        uint32_t four = row.pixels[x] * UINT32_C(0x01010101);
        memcpy(out, &four, 4); /* the fourth byte is overwritten next, or is slack */
    }
}

static void rgb_to_gray(RasterRow row, uint8_t *restrict out) {
    const uint8_t *in = row.pixels;
    for (int x = 0; x < row.width; x++, in += 3)
        out[x] = color_gray_of(in[0], in[1], in[2]);
}

static void bilevel_to_gray(RasterRow row, uint8_t *restrict out) {
    for (int x = 0; x < row.width; x++)
        out[x] = row.pixels[x] ? 255 : 0;
}

static void palette_to_rgb(RasterRow row, uint8_t *restrict out) {
    for (int x = 0; x < row.width; x++, out += 3)
        memcpy(out, row.palette->colors[row.pixels[x]], 3);
}

static void rgbx_to_rgb(RasterRow row, uint8_t *restrict out) {
    const uint8_t *in = row.pixels;
    for (int x = 0; x < row.width; x++, in += 4, out += 3)
        memcpy(out, in, 4);
}

static void inks_to_rgb(RasterRow row, uint8_t inversion, uint8_t *restrict out) {
    const uint8_t *in = row.pixels;
    for (int x = 0; x < row.width; x++, in += 4) {
        int light = 255 - (in[3] ^ inversion);
        for (int c = 0; c < 3; c++)
            *out++ = (uint8_t)(light - ((in[c] ^ inversion) * light + 127) / 255);
    }
}

static void cmyk_to_rgb(RasterRow row, uint8_t *restrict out) {
    inks_to_rgb(row, 0, out);
}

static void inverted_cmyk_to_rgb(RasterRow row, uint8_t *restrict out) {
    inks_to_rgb(row, 255, out);
}

static const struct {
    int size;
    int channels;          /* of the plain gray or RGB that it stands for */
    RowConverter *convert; /* to that; NULL where it is plain already */
} FORMATS[PIXEL_FORMAT_COUNT] = {
    [PIXEL_GRAY] = {1, 1, NULL},
    [PIXEL_BILEVEL] = {1, 1, bilevel_to_gray},
    [PIXEL_PALETTE] = {1, 3, palette_to_rgb},
    [PIXEL_RGB] = {3, 3, NULL},
    [PIXEL_RGBX] = {4, 3, rgbx_to_rgb},
    [PIXEL_CMYK] = {4, 3, cmyk_to_rgb},
    [PIXEL_CMYK_INVERTED] = {4, 3, inverted_cmyk_to_rgb},
};

size_t raster_pixel_size(const Raster *raster) {
    return raster->format == PIXEL_BANDS ? raster->bands * dtype_size(raster->dtype)
                                         : (size_t)FORMATS[raster->format].size;
}

Raster raster_alloc(Arena *arena, PixelFormat format, Rect area) {
    Image bytes = image_alloc(arena, area.width, area.height, FORMATS[format].size);
    return (Raster){.format = format, .area = area, .pixels = bytes.pixels, .stride = bytes.stride};
}

void raster_fill(const Raster *raster, uint8_t value) {
    memset(raster->pixels, value, raster->stride * raster->area.height);
}

Palette *raster_add_palette(Raster *raster, Arena *arena) {
    Palette *palette = arena_calloc(arena, 1, sizeof *palette);
    raster->palette = palette;
    return palette;
}

Raster raster_of_bands(const Image *image, Rect area) {
    return (Raster){.format = PIXEL_BANDS,
                    .area = area,
                    .pixels = image->pixels,
                    .stride = image->stride,
                    .bands = image->channels,
                    .dtype = image->dtype};
}

Raster raster_of_image(const Image *image, Rect area) {
    Raster raster = raster_of_bands(image, area);
    if (image_is_photo(image))
        raster.format = image->channels == 1 ? PIXEL_GRAY : PIXEL_RGB;
    return raster;
}

Raster raster_region(const Raster *raster, Rect region) {
    Raster view = *raster;
    view.area = region;
    view.pixels = raster_row(raster, region.top - raster->area.top) +
                  (region.left - raster->area.left) * raster_pixel_size(raster);
    return view;
}

Image raster_view(const Raster *raster, Rect region) {
    bool has_bands = raster->format == PIXEL_BANDS;
    return (Image){.pixels = raster_region(raster, region).pixels,
                   .width = region.width,
                   .height = region.height,
                   .channels = has_bands ? raster->bands : FORMATS[raster->format].size,
                   .stride = raster->stride,
                   .dtype = has_bands ? raster->dtype : DTYPE_U8};
}

/* The first band as gray, or the first three as RGB. */
static Image bands_to_photo(Image in, Arena *arena) {
    if (image_is_photo(&in))
        return in;
    Image out = image_alloc(arena, in.width, in.height, in.channels < 3 ? 1 : 3);
    for (int y = 0; y < in.height; y++) {
        uint8_t *to = image_row(&out, y);
        for (size_t x = 0; x < (size_t)in.width; x++) {
            for (int c = 0; c < out.channels; c++) {
                float value = sample_value(image_row(&in, y), in.dtype, x * in.channels + c);
                *to++ = clip_sample(in.dtype == DTYPE_U16 ? value / 256 : value);
            }
        }
    }
    return out;
}

static Image convert_rows(Image in, RowConverter *convert, const Palette *palette, int channels,
                          Arena *arena) {
    Image out = image_alloc(arena, in.width, in.height, channels);
    for (int y = 0; y < in.height; y++)
        convert((RasterRow){image_row(&in, y), in.width, palette}, image_row(&out, y));
    return out;
}

Image raster_convert(const Raster *raster, Rect region, int channels, Arena *arena) {
    Image image = raster_view(raster, region);
    if (raster->format == PIXEL_BANDS)
        image = bands_to_photo(image, arena);
    RowConverter *convert = FORMATS[raster->format].convert;
    if (convert)
        image =
            convert_rows(image, convert, raster->palette, FORMATS[raster->format].channels, arena);
    if (image.channels != channels)
        image =
            convert_rows(image, channels == 1 ? rgb_to_gray : gray_to_rgb, NULL, channels, arena);
    return image;
}
