#include "codec/tiff/format.h"

#include <tiff.h>

#include "codec/samples.h"

#define BITS(count) (UINT64_C(1) << (count))
#define SMALL_DEPTHS (BITS(2) | BITS(4) | BITS(8))

/* The kinds of samples that make a photo. */
static const struct Kind {
    uint16_t photometric, number_format;
    uint64_t depths;
    PixelFormat format;
} KINDS[] = {
    {PHOTOMETRIC_MINISBLACK, SAMPLEFORMAT_UINT, BITS(1), PIXEL_BILEVEL},
    {PHOTOMETRIC_MINISBLACK, SAMPLEFORMAT_UINT, SMALL_DEPTHS | BITS(12) | BITS(16) | BITS(32),
     PIXEL_GRAY},
    {PHOTOMETRIC_MINISBLACK, SAMPLEFORMAT_INT, BITS(8) | BITS(16) | BITS(32), PIXEL_GRAY},
    {PHOTOMETRIC_MINISBLACK, SAMPLEFORMAT_IEEEFP, BITS(32), PIXEL_GRAY},
    {PHOTOMETRIC_PALETTE, SAMPLEFORMAT_UINT, BITS(1) | SMALL_DEPTHS, PIXEL_PALETTE},
    {PHOTOMETRIC_RGB, SAMPLEFORMAT_UINT, BITS(8) | BITS(16), PIXEL_RGB},
    {PHOTOMETRIC_YCBCR, SAMPLEFORMAT_UINT, BITS(8), PIXEL_RGB},
    {PHOTOMETRIC_SEPARATED, SAMPLEFORMAT_UINT, BITS(8) | BITS(16), PIXEL_CMYK},
};

static const struct {
    uint16_t number_format, bits;
    DType dtype;
} WHOLE_BYTE_TYPES[] = {
    {SAMPLEFORMAT_UINT, 32, DTYPE_U32},   {SAMPLEFORMAT_UINT, 64, DTYPE_U64},
    {SAMPLEFORMAT_INT, 8, DTYPE_I8},      {SAMPLEFORMAT_INT, 16, DTYPE_I16},
    {SAMPLEFORMAT_INT, 32, DTYPE_I32},    {SAMPLEFORMAT_INT, 64, DTYPE_I64},
    {SAMPLEFORMAT_IEEEFP, 16, DTYPE_F16}, {SAMPLEFORMAT_IEEEFP, 32, DTYPE_F32},
    {SAMPLEFORMAT_IEEEFP, 64, DTYPE_F64},
};

static bool find_stored_type(Samples *samples) {
    if (samples->photometric == PHOTOMETRIC_LOGL || samples->photometric == PHOTOMETRIC_LOGLUV)
        return false;
    for (size_t i = 0; i < COUNT_OF(WHOLE_BYTE_TYPES); i++) {
        samples->stored_type = WHOLE_BYTE_TYPES[i].dtype;
        if (WHOLE_BYTE_TYPES[i].number_format == samples->number_format &&
            WHOLE_BYTE_TYPES[i].bits == samples->bits)
            return true;
    }
    samples->stored_type = samples->bits <= 8 ? DTYPE_U8 : DTYPE_U16;
    return samples->number_format == SAMPLEFORMAT_UINT && samples->bits >= 1 && samples->bits <= 16;
}

static int plain_photometric(const Samples *samples) {
    bool is_gray = samples->photometric == PHOTOMETRIC_MINISWHITE ||
                   (samples->photometric == PHOTOMETRIC_YCBCR && samples->count == 1);
    return is_gray ? PHOTOMETRIC_MINISBLACK : samples->photometric;
}

static int count_colors(const Samples *samples) {
    int photometric = plain_photometric(samples);
    if (photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_PALETTE)
        return 1;
    return photometric == PHOTOMETRIC_SEPARATED ? 4 : 3;
}

static const struct Kind *find_kind(const Samples *samples) {
    if (samples->bits > 32 || samples->count < count_colors(samples))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (KINDS[i].photometric == plain_photometric(samples) &&
            KINDS[i].number_format == samples->number_format &&
            KINDS[i].depths & BITS(samples->bits))
            return &KINDS[i];
    return NULL;
}

/* Of the extra samples from `first` on. */
static bool has_alpha(const Samples *samples, int first) {
    for (int i = first; i < samples->extra_count; i++)
        if (samples->extras[i] != EXTRASAMPLE_UNSPECIFIED)
            return true;
    return false;
}

/* How many samples beside the colours Pillow passes over. */
static int most_extras_in_pillow(const Samples *samples) {
    if (samples->planar == PLANARCONFIG_SEPARATE && !has_alpha(samples, 0))
        return UINT16_MAX;
    if (has_alpha(samples, 1) || samples->number_format != SAMPLEFORMAT_UINT)
        return 0;
    switch (samples->photometric) {
    case PHOTOMETRIC_RGB:
        return samples->bits == 8 ? 3 : 1;
    case PHOTOMETRIC_SEPARATED:
        return samples->bits == 8 && !has_alpha(samples, 0) ? 2 : 0;
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_PALETTE:
        return samples->bits == 8;
    default:
        return 0;
    }
}

/* For one of KINDS. Pillow has some deep grays in one byte order only, or not with white as 0. */
static bool does_pillow_read(const Samples *samples) {
    if (samples->count - count_colors(samples) > most_extras_in_pillow(samples))
        return false;
    if (samples->bits <= 8 || samples->number_format == SAMPLEFORMAT_IEEEFP)
        return true;
    bool is_unsigned = samples->number_format == SAMPLEFORMAT_UINT;
    if (samples->photometric == PHOTOMETRIC_MINISWHITE)
        return is_unsigned && samples->bits == 16 && !samples->is_big_endian;
    return !is_unsigned || samples->bits == 16 || !samples->is_big_endian;
}

static void describe_bands(Samples *samples, const struct Kind *kind, CodecFile *file) {
    /* Pillow takes signed bytes for unsigned ones, so a mask's -1 is 255. */
    if (samples->stored_type == DTYPE_I8 && kind && file->settings->mode != PIXELS_STORED)
        samples->stored_type = DTYPE_U8;
    samples->ends_in_alpha =
        samples->count > 1 && has_alpha(samples, MAX(samples->extra_count - 1, 0));
    file->bands = samples->count;
    file->dtype = sample_image_type(samples->stored_type);
    file->drops_bands = samples->count > count_colors(samples) + samples->ends_in_alpha;
    file->refuses_loss = !kind || !does_pillow_read(samples);
}

static bool fail_unread(const Samples *samples, Error *error) {
    return FAIL(error, ERROR_DATA,
                "a TIFF image with %d samples of %d bits (photometric interpretation %d, sample "
                "format %d), which Stoker doesn't read; convert it to RGB or gray",
                samples->count, samples->bits, samples->photometric, samples->number_format);
}

bool tiff_choose_format(Samples *samples, CodecFile *file, Error *error) {
    if (!find_stored_type(samples))
        return fail_unread(samples, error);
    const struct Kind *kind = find_kind(samples);
    describe_bands(samples, kind, file);
    /* These samples stand for colours, and mean nothing by themselves. */
    int photometric = plain_photometric(samples);
    bool is_coded = photometric == PHOTOMETRIC_PALETTE || photometric == PHOTOMETRIC_YCBCR;
    /* A fourth byte beside RGB is often alpha that isn't marked as such. */
    bool is_rgb_mask = file->settings->mode == PIXELS_INDICES && photometric == PHOTOMETRIC_RGB &&
                       samples->bits == 8 && kind;
    /* A photo that is too deep for any kind is left to the decoder, which refuses the loss. */
    bool is_too_deep = !kind && file->dtype != DTYPE_U8;
    if (!is_coded && !is_rgb_mask && (codec_wants_bands(file) || is_too_deep)) {
        samples->format = PIXEL_BANDS;
        samples->kept = samples->count;
        return true;
    }
    if (!kind)
        return fail_unread(samples, error);
    if (is_coded)
        file->bands = 3;
    samples->is_premultiplied = photometric == PHOTOMETRIC_RGB && samples->count > 3 &&
                                samples->extra_count &&
                                samples->extras[0] == EXTRASAMPLE_ASSOCALPHA;
    samples->format = samples->is_premultiplied ? PIXEL_RGBX : kind->format;
    samples->kept = count_colors(samples) + samples->is_premultiplied;
    return true;
}
