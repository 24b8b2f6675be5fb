#include "codec/tiff/pixels.h"

#include <tiff.h>

#include "codec/samples.h"

#define BITS(count) (UINT64_C(1) << (count))
#define SMALL_DEPTHS (BITS(2) | BITS(4) | BITS(8))

/* The kinds of samples that are read. */
static const struct {
    uint16_t photometric, number_format;
    uint64_t depths;
    PixelFormat format;
    int kept;
} KINDS[] = {
    {PHOTOMETRIC_MINISBLACK, SAMPLEFORMAT_UINT, BITS(1), PIXEL_BILEVEL, 1},
    {PHOTOMETRIC_MINISBLACK, SAMPLEFORMAT_UINT, SMALL_DEPTHS | BITS(32), PIXEL_GRAY, 1},
    {PHOTOMETRIC_MINISBLACK, SAMPLEFORMAT_UINT, BITS(12), PIXEL_GRAY12, 1},
    {PHOTOMETRIC_MINISBLACK, SAMPLEFORMAT_UINT, BITS(16), PIXEL_GRAY16, 1},
    {PHOTOMETRIC_MINISBLACK, SAMPLEFORMAT_INT, BITS(8) | BITS(16) | BITS(32), PIXEL_GRAY, 1},
    {PHOTOMETRIC_MINISBLACK, SAMPLEFORMAT_IEEEFP, BITS(32), PIXEL_GRAY, 1},
    {PHOTOMETRIC_PALETTE, SAMPLEFORMAT_UINT, BITS(1) | SMALL_DEPTHS, PIXEL_PALETTE, 1},
    {PHOTOMETRIC_RGB, SAMPLEFORMAT_UINT, BITS(8) | BITS(16), PIXEL_RGB, 3},
    {PHOTOMETRIC_YCBCR, SAMPLEFORMAT_UINT, BITS(8), PIXEL_RGB, 3},
    {PHOTOMETRIC_SEPARATED, SAMPLEFORMAT_UINT, BITS(8) | BITS(16), PIXEL_CMYK, 4},
};

bool tiff_choose_format(Samples *samples, Error *error) {
    bool is_gray = samples->photometric == PHOTOMETRIC_MINISWHITE ||
                   (samples->photometric == PHOTOMETRIC_YCBCR && samples->count == 1);
    int photometric = is_gray ? PHOTOMETRIC_MINISBLACK : samples->photometric;
    for (size_t i = 0; i < COUNT_OF(KINDS) && samples->bits <= 32; i++) {
        if (KINDS[i].photometric != photometric || KINDS[i].kept > samples->count ||
            KINDS[i].number_format != samples->number_format ||
            !(KINDS[i].depths & BITS(samples->bits)))
            continue;
        samples->is_premultiplied &= photometric == PHOTOMETRIC_RGB && samples->count > 3;
        samples->format = samples->is_premultiplied ? PIXEL_RGBX : KINDS[i].format;
        samples->kept = KINDS[i].kept + samples->is_premultiplied;
        return true;
    }
    return FAIL(error, ERROR_DATA,
                "a TIFF image with %d samples of %d bits (photometric interpretation %d, sample "
                "format %d), which Stoker doesn't read; convert it to RGB or gray",
                samples->count, samples->bits, samples->photometric, samples->number_format);
}

/* libtiff gives samples of 16 and 32 bits in host byte order. */
static unsigned sample_at(const Samples *samples, const uint8_t *row, size_t index) {
    if (samples->bits == 32) {
        int32_t value = ((const int32_t *)row)[index];
        return samples->number_format == SAMPLEFORMAT_IEEEFP ? real_sample(value)
                                                             : CLAMP(value, 0, 255);
    }
    if (samples->bits == 16) {
        uint16_t value = ((const uint16_t *)row)[index];
        if (samples->number_format == SAMPLEFORMAT_INT)
            return CLAMP((int16_t)value, 0, 255);
        return samples->format == PIXEL_GRAY16 ? value : value >> 8;
    }
    unsigned value = packed_sample(row, index, samples->bits);
    unsigned largest = (1U << samples->bits) - 1;
    if (samples->photometric == PHOTOMETRIC_MINISWHITE)
        value = largest - value;
    return samples->format == PIXEL_GRAY ? value * 255 / largest : value;
}

void tiff_unpack_row(const Samples *samples, const uint8_t *in, int plane, size_t width,
                     uint8_t *out) {
    bool is_planar = samples->planar == PLANARCONFIG_SEPARATE;
    size_t step = is_planar ? 1 : samples->count;
    size_t kept = samples->kept;
    bool is_verbatim = samples->bits == 8 && samples->photometric != PHOTOMETRIC_MINISWHITE;
    if (is_verbatim && step == kept) {
        memcpy(out, in, width * kept);
        return;
    }
    for (size_t c = 0; c < (is_planar ? 1 : kept); c++) {
        for (size_t x = 0; x < width; x++) {
            size_t index = x * step + c;
            unsigned value = is_verbatim ? in[index] : sample_at(samples, in, index);
            if (pixel_is_deep_gray(samples->format))
                ((uint16_t *)out)[x] = (uint16_t)value;
            else
                out[x * kept + plane + c] = (uint8_t)value;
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
