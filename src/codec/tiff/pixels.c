#include "codec/tiff/pixels.h"

#include <tiff.h>

#include "codec/samples.h"

/* libtiff gives samples of 16 and 32 bits in host byte order. */
static unsigned sample_at(const Samples *samples, const uint8_t *row, size_t index) {
    if (samples->bits == 32) {
        int32_t value = ((const int32_t *)row)[index];
        return samples->number_format == SAMPLEFORMAT_IEEEFP
                   ? clip_sample(((const float *)row)[index])
                   : CLAMP(value, 0, 255);
    }
    if (samples->bits == 16) {
        uint16_t value = ((const uint16_t *)row)[index];
        return samples->number_format == SAMPLEFORMAT_INT ? CLAMP((int16_t)value, 0, 255)
                                                          : value >> 8;
    }
    unsigned value = packed_sample(row, index, samples->bits);
    unsigned largest = (1U << samples->bits) - 1;
    if (samples->photometric == PHOTOMETRIC_MINISWHITE)
        value = largest - value;
    if (samples->bits > 8)
        return value >> (samples->bits - 8);
    return samples->format == PIXEL_GRAY ? value * 255 / largest : value;
}

/* Puts `count` samples, as they are, `step` apart. */
static void unpack_bands(const Samples *samples, const uint8_t *in, size_t count, uint8_t *out,
                         size_t step) {
    size_t size = dtype_size(samples->stored_type);
    if (samples->bits == 8 * size)
        samples_copy(
            (SampleRun){in, size, samples->stored_type, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__},
            count, out, step);
    else if (size == 1)
        for (size_t i = 0; i < count; i++)
            out[i * step] = (uint8_t)packed_sample(in, i, samples->bits);
    else
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)out)[i * step] = (uint16_t)packed_sample(in, i, samples->bits);
}

void tiff_unpack_row(const Samples *samples, const uint8_t *in, int plane, size_t width,
                     uint8_t *out) {
    bool is_planar = samples->planar == PLANARCONFIG_SEPARATE;
    size_t step = is_planar ? 1 : samples->count;
    size_t kept = samples->kept;
    if (samples->format == PIXEL_BANDS) {
        out += plane * dtype_size(sample_image_type(samples->stored_type));
        unpack_bands(samples, in, width * step, out, is_planar ? kept : 1);
        return;
    }
    bool is_verbatim = samples->bits == 8 && samples->photometric != PHOTOMETRIC_MINISWHITE;
    if (is_verbatim && step == kept) {
        memcpy(out, in, width * kept);
        return;
    }
    for (size_t c = 0; c < (is_planar ? 1 : kept); c++) {
        for (size_t x = 0; x < width; x++) {
            size_t index = x * step + c;
            out[x * kept + plane + c] =
                is_verbatim ? in[index] : (uint8_t)sample_at(samples, in, index);
        }
    }
}

static void divide_by_alpha(const Raster *raster) {
    for (uint8_t *pixel = raster->pixels; pixel < raster_row(raster, raster->area.height);
         pixel += 4)
        for (int c = 0; c < 3; c++)
            pixel[c] = pixel[3] ? (uint8_t)MIN(pixel[c] * 255 / pixel[3], 255) : 0;
}

/* In 64ths, rounded as Pillow's tables are. */
static int chroma_term(double weight, int chroma) {
    return (int)(weight * (chroma - 128) * 64 + 0.5);
}

/* As gray, Pillow takes the luma itself. */
static void ycbcr_to_rgb(const Raster *raster, bool luma_only) {
    for (uint8_t *pixel = raster->pixels; pixel < raster_row(raster, raster->area.height);
         pixel += 3) {
        int luma = pixel[0];
        int blue = luma_only ? 128 : pixel[1];
        int red = luma_only ? 128 : pixel[2];
        int terms[3] = {chroma_term(1.402, red),
                        chroma_term(-0.34414, blue) + chroma_term(-0.71414, red),
                        chroma_term(1.772, blue)};
        for (int c = 0; c < 3; c++)
            pixel[c] = (uint8_t)CLAMP(luma + (terms[c] >> 6), 0, 255);
    }
}

void tiff_finish_colors(const Samples *samples, const Raster *raster, int channels) {
    if (samples->is_premultiplied)
        divide_by_alpha(raster);
    else if (samples->photometric == PHOTOMETRIC_YCBCR && samples->format == PIXEL_RGB)
        ycbcr_to_rgb(raster, channels == 1);
}
