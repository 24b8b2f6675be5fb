/* A TIFF file's first page. libtiff decompresses; samples become pixels here, as in Pillow. */
#include "base/bounds.h"
#include "codec/codec.h"
#include "codec/orientation.h"
#include "codec/samples.h"
#include "codec/tiff/libtiff_file.h"

/* What the tags say about the samples. */
typedef struct {
    uint16_t photometric, bits, count, number_format, planar, compression;
    bool is_premultiplied;
    PixelFormat format;
    int kept; /* samples of each pixel that `format` holds */
} Samples;

/* The strips or tiles. */
typedef struct {
    bool are_tiles;
    uint32_t width, height;
    size_t stride;
} Pieces;

static bool tiff_matches(Bytes encoded) {
    static const char magics[][5] = {"II*\0", "MM\0*", "II+\0", "MM\0+"};
    for (size_t i = 0; i < COUNT_OF(magics); i++)
        if (bytes_start_with(encoded, magics[i], 4))
            return true;
    return false;
}

/* A tag of that type, or its default; 0 where it has neither. */
static uint16_t short_tag(const LibtiffFile *tiff, uint32_t tag) {
    uint16_t value = 0;
    tiff->TIFFGetFieldDefaulted(tiff->handle, tag, &value);
    return value;
}

static uint32_t long_tag(const LibtiffFile *tiff, uint32_t tag) {
    uint32_t value = 0;
    tiff->TIFFGetFieldDefaulted(tiff->handle, tag, &value);
    return value;
}

static int find_orientation(const LibtiffFile *tiff) {
    uint16_t orientation;
    if (tiff->TIFFGetField(tiff->handle, TIFFTAG_ORIENTATION, &orientation))
        return orientation; /* libtiff has checked its range */
    uint32_t size = 0;
    const uint8_t *xmp = NULL;
    tiff->TIFFGetField(tiff->handle, TIFFTAG_XMLPACKET, &size, &xmp);
    return orientation_of_metadata((Bytes){0}, (Bytes){xmp, size});
}

static bool tiff_open(CodecFile *file, Error *error) {
    LibtiffFile *tiff = file->state;
    if (!libtiff_open(tiff, file->encoded, error))
        return false;
    /* libtiff passes off a file whose palette was cut off as gray. */
    if (tiff->ran_out && short_tag(tiff, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MINISBLACK)
        return libtiff_fail(tiff, error);
    file->width = long_tag(tiff, TIFFTAG_IMAGEWIDTH);
    file->height = long_tag(tiff, TIFFTAG_IMAGELENGTH);
    file->orientation = find_orientation(tiff);
    file->is_always_turned = true;
    return true;
}

static Samples read_sample_tags(const LibtiffFile *tiff) {
    uint16_t extra_count = 0;
    const uint16_t *extras = NULL;
    tiff->TIFFGetField(tiff->handle, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    return (Samples){.photometric = short_tag(tiff, TIFFTAG_PHOTOMETRIC),
                     .bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE),
                     .count = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL),
                     .number_format = short_tag(tiff, TIFFTAG_SAMPLEFORMAT),
                     .planar = short_tag(tiff, TIFFTAG_PLANARCONFIG),
                     .compression = short_tag(tiff, TIFFTAG_COMPRESSION),
                     .is_premultiplied = extra_count && extras[0] == EXTRASAMPLE_ASSOCALPHA};
}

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

static bool choose_format(Samples *samples, Error *error) {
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

/* `in` holds every sample of `width` pixels or, of separate planes, those of `plane`. */
static void unpack_row(const Samples *samples, const uint8_t *in, int plane, size_t width,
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

static bool measure_pieces(const LibtiffFile *tiff, const Samples *samples, Rect area,
                           Pieces *pieces, Error *error) {
    if (tiff->TIFFIsTiled(tiff->handle))
        *pieces = (Pieces){true, long_tag(tiff, TIFFTAG_TILEWIDTH),
                           long_tag(tiff, TIFFTAG_TILELENGTH), tiff->TIFFTileRowSize(tiff->handle)};
    else
        *pieces = (Pieces){false, area.width,
                           MIN(long_tag(tiff, TIFFTAG_ROWSPERSTRIP), (uint32_t)area.height),
                           tiff->TIFFScanlineSize(tiff->handle)};
    uint64_t count = samples->planar == PLANARCONFIG_SEPARATE ? 1 : samples->count;
    if (!pieces->width || !pieces->height ||
        pieces->stride != DIVIDE_UP(pieces->width * count * samples->bits, 8))
        return codec_fail_damaged("TIFF", "its strips or tiles don't fit its samples", error);
    if (pieces->stride > LIMIT_SAMPLE_BYTES / pieces->height)
        return codec_fail_damaged("TIFF", "its strips or tiles are too large", error);
    return true;
}

static bool read_piece(const LibtiffFile *tiff, const Pieces *pieces, uint32_t left, uint32_t top,
                       uint16_t plane, uint8_t *buffer) {
    TIFF *handle = tiff->handle;
    tmsize_t size = (tmsize_t)(pieces->stride * pieces->height);
    memset(buffer, 0, size); /* some of libtiff's codecs pass a piece that they left unfinished */
    if (pieces->are_tiles) {
        uint32_t tile = tiff->TIFFComputeTile(handle, left, top, 0, plane);
        return tiff->TIFFReadEncodedTile(handle, tile, buffer, size) >= 0;
    }
    uint32_t strip = tiff->TIFFComputeStrip(handle, top, plane);
    return tiff->TIFFReadEncodedStrip(handle, strip, buffer, size) >= 0;
}

static bool read_samples(const LibtiffFile *tiff, const Samples *samples, const Raster *raster,
                         Arena *arena, Error *error) {
    Pieces pieces;
    if (!measure_pieces(tiff, samples, raster->area, &pieces, error))
        return false;
    uint8_t *buffer = arena_alloc(arena, pieces.stride * pieces.height);
    size_t width = raster->area.width;
    size_t height = raster->area.height;
    int planes = samples->planar == PLANARCONFIG_SEPARATE ? samples->kept : 1;
    for (int plane = 0; plane < planes; plane++) {
        for (size_t top = 0; top < height; top += pieces.height) {
            for (size_t left = 0; left < width; left += pieces.width) {
                if (!read_piece(tiff, &pieces, left, top, plane, buffer))
                    return libtiff_fail(tiff, error);
                for (size_t y = 0; y < MIN(pieces.height, height - top); y++)
                    unpack_row(
                        samples, buffer + y * pieces.stride, plane, MIN(pieces.width, width - left),
                        raster_row(raster, (int)(top + y)) + left * pixel_size(raster->format));
            }
        }
    }
    return true;
}

static void read_palette(const LibtiffFile *tiff, int bits, Palette *palette) {
    const uint16_t *levels[3];
    if (tiff->TIFFGetField(tiff->handle, TIFFTAG_COLORMAP, &levels[0], &levels[1], &levels[2]))
        for (int i = 0; i < 1 << bits; i++)
            for (int c = 0; c < 3; c++)
                palette->colors[i][c] = levels[c][i] >> 8;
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

/* Whether YCbCr is left to libtiff's own conversion, which alone undoes subsampling. */
static bool needs_libtiff_colors(const LibtiffFile *tiff, const Samples *samples) {
    if (samples->photometric != PHOTOMETRIC_YCBCR || samples->count == 1)
        return false;
    uint16_t across = 1;
    uint16_t down = 1;
    tiff->TIFFGetFieldDefaulted(tiff->handle, TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
    return samples->compression != COMPRESSION_NONE || across * down != 1;
}

static bool read_libtiff_colors(const LibtiffFile *tiff, const CodecFile *file, Raster *raster,
                                Error *error) {
    *raster = raster_alloc(file->arena, PIXEL_RGBX, codec_whole_area(file));
    raster_fill(raster, 0);
    int as_stored = short_tag(tiff, TIFFTAG_ORIENTATION);
    return tiff->TIFFReadRGBAImageOriented(tiff->handle, file->width, file->height,
                                           (uint32_t *)raster->pixels, as_stored, 1) ||
           libtiff_fail(tiff, error);
}

static bool tiff_read(CodecFile *file, Raster *raster, Error *error) {
    const LibtiffFile *tiff = file->state;
    Samples samples = read_sample_tags(tiff);
    if (!choose_format(&samples, error))
        return false;
    if (needs_libtiff_colors(tiff, &samples))
        return read_libtiff_colors(tiff, file, raster, error);
    *raster = raster_alloc(file->arena, samples.format, codec_whole_area(file));
    if (!read_samples(tiff, &samples, raster, file->arena, error))
        return false;
    if (samples.format == PIXEL_PALETTE)
        read_palette(tiff, samples.bits, raster_add_palette(raster, file->arena));
    else if (samples.is_premultiplied)
        divide_by_alpha(raster);
    else if (samples.photometric == PHOTOMETRIC_YCBCR && samples.format == PIXEL_RGB)
        ycbcr_to_rgb(raster, file->settings->channels == 1);
    return true;
}

static void tiff_free_state(void *state) {
    libtiff_close(state);
}

const Codec TIFF_CODEC = {.name = "tiff",
                          .matches = tiff_matches,
                          .open = tiff_open,
                          .read = tiff_read,
                          .state_size = sizeof(LibtiffFile),
                          .free_state = tiff_free_state};
