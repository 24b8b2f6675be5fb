#include "codec/raster.h"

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

static uint16_t deep_gray_at(RasterRow row, int x) {
    uint16_t value;
    memcpy(&value, row.pixels + x * sizeof value, sizeof value);
    return value;
}

static void gray12_to_gray(RasterRow row, uint8_t *restrict out) {
    for (int x = 0; x < row.width; x++)
        out[x] = deep_gray_at(row, x) >> 4;
}

static void gray16_to_gray(RasterRow row, uint8_t *restrict out) {
    for (int x = 0; x < row.width; x++)
        out[x] = deep_gray_at(row, x) >> 8;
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
    [PIXEL_GRAY12] = {2, 1, gray12_to_gray},
    [PIXEL_GRAY16] = {2, 1, gray16_to_gray},
    [PIXEL_PALETTE] = {1, 3, palette_to_rgb},
    [PIXEL_RGB] = {3, 3, NULL},
    [PIXEL_RGBX] = {4, 3, rgbx_to_rgb},
    [PIXEL_CMYK] = {4, 3, cmyk_to_rgb},
    [PIXEL_CMYK_INVERTED] = {4, 3, inverted_cmyk_to_rgb},
};

int pixel_size(PixelFormat format) {
    return FORMATS[format].size;
}

Raster raster_alloc(Arena *arena, PixelFormat format, Rect area) {
    Image bytes = image_alloc(arena, area.width, area.height, pixel_size(format));
    return (Raster){format, area, bytes.pixels, bytes.stride, NULL};
}

void raster_fill(const Raster *raster, uint8_t value) {
    memset(raster->pixels, value, raster->stride * raster->area.height);
}

Palette *raster_add_palette(Raster *raster, Arena *arena) {
    Palette *palette = arena_calloc(arena, 1, sizeof *palette);
    raster->palette = palette;
    return palette;
}

Raster raster_of_image(const Image *image, Rect area) {
    PixelFormat format = image->channels == 1 ? PIXEL_GRAY : PIXEL_RGB;
    return (Raster){format, area, image->pixels, image->stride, NULL};
}

Raster raster_region(const Raster *raster, Rect region) {
    Raster view = *raster;
    view.area = region;
    view.pixels = raster_row(raster, region.top - raster->area.top) +
                  (ptrdiff_t)(region.left - raster->area.left) * pixel_size(raster->format);
    return view;
}

/* The region's bytes, with a "channel" for each byte of a pixel. */
static Image view_bytes(const Raster *raster, Rect region) {
    return (Image){raster_region(raster, region).pixels, region.width,   region.height,
                   pixel_size(raster->format),           raster->stride, DTYPE_U8};
}

static Image convert_rows(Image in, RowConverter *convert, const Palette *palette, int channels,
                          Arena *arena) {
    Image out = image_alloc(arena, in.width, in.height, channels);
    for (int y = 0; y < in.height; y++)
        convert((RasterRow){image_row(&in, y), in.width, palette}, image_row(&out, y));
    return out;
}

Image raster_convert(const Raster *raster, Rect region, int channels, Arena *arena) {
    Image image = view_bytes(raster, region);
    RowConverter *convert = FORMATS[raster->format].convert;
    if (convert)
        image =
            convert_rows(image, convert, raster->palette, FORMATS[raster->format].channels, arena);
    if (image.channels != channels)
        image =
            convert_rows(image, channels == 1 ? rgb_to_gray : gray_to_rgb, NULL, channels, arena);
    return image;
}

static bool deep_gray_to_indices(Image in, Image *indices, Error *error) {
    for (int y = 0; y < in.height; y++) {
        RasterRow row = {image_row(&in, y), in.width, NULL};
        for (int x = 0; x < in.width; x++) {
            uint16_t value = deep_gray_at(row, x);
            if (value > UINT8_MAX)
                return FAIL(error, ERROR_DATA,
                            "it holds class %u; renumber its classes to 0 to 255", value);
            image_row(indices, y)[x] = (uint8_t)value;
        }
    }
    return true;
}

/* Many tools save gray as three equal channels. */
static bool rgb_to_indices(Image in, Image *indices, Error *error) {
    for (int y = 0; y < in.height; y++) {
        const uint8_t *rgb = image_row(&in, y);
        for (int x = 0; x < in.width; x++, rgb += 3) {
            if (rgb[0] != rgb[1] || rgb[0] != rgb[2])
                return FAIL(error, ERROR_DATA,
                            "it holds colours, not class numbers; save it as a palette or "
                            "gray PNG");
            image_row(indices, y)[x] = rgb[0];
        }
    }
    return true;
}

bool raster_to_indices(const Raster *raster, Arena *arena, Image *indices, Error *error) {
    Image bytes = view_bytes(raster, raster->area);
    if (bytes.channels == 1) {
        *indices = bytes;
        return true;
    }
    *indices = image_alloc(arena, bytes.width, bytes.height, 1);
    if (pixel_is_deep_gray(raster->format))
        return deep_gray_to_indices(bytes, indices, error);
    return rgb_to_indices(raster_convert(raster, raster->area, 3, arena), indices, error);
}
