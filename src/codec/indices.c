#include "codec/indices.h"

#include "codec/samples.h"

/* Many tools save gray as three equal channels. */
static bool are_bands_equal(const Image *image, int count) {
    size_t size = dtype_size(image->dtype), step = image_pixel_size(image);
    uint8_t differences = 0;
    for (int y = 0; y < image->height && count > 1; y++) {
        const uint8_t *pixel = image_row(image, y);
        for (int x = 0; x < image->width; x++, pixel += step)
            for (size_t i = size; i < count * size; i++)
                differences |= pixel[i] ^ pixel[i - size];
    }
    return !differences;
}

static bool copy_first_band(const Image *image, const Image *indices, Error *error) {
    for (int y = 0; y < image->height; y++) {
        uint8_t *out = image_row(indices, y);
        for (size_t x = 0; x < (size_t)image->width; x++) {
            float value = sample_value(image_row(image, y), image->dtype, x * image->channels);
            if (!(value >= 0 && value <= UINT16_MAX && value == (float)(int)value))
                return FAIL(error, ERROR_DATA,
                            "it holds the value %g; number its classes from 0 to 65535", value);
            if (indices->dtype == DTYPE_U8)
                out[x] = (uint8_t)value;
            else
                ((uint16_t *)out)[x] = (uint16_t)value;
        }
    }
    return true;
}

bool raster_to_indices(const Raster *raster, Arena *arena, Image *indices, Error *error) {
    Image image = raster_view(raster, raster->area);
    if (image.channels == 1 && image.dtype != DTYPE_F32) {
        *indices = image;
        return true;
    }
    if (raster->format != PIXEL_BANDS)
        image = raster_convert(raster, raster->area, 3, arena);
    if (!are_bands_equal(&image, image.channels - raster->ends_in_alpha))
        return FAIL(error, ERROR_DATA,
                    "it holds colours, not class numbers; save it as a palette or gray PNG");
    *indices = image_alloc_typed(arena, image.width, image.height, 1,
                                 image.dtype == DTYPE_U8 ? DTYPE_U8 : DTYPE_U16);
    return copy_first_band(&image, indices, error);
}
