/* A TIFF file's first page. libtiff decompresses its strips or tiles. */
#include "base/bounds.h"
#include "codec/codec.h"
#include "codec/orientation.h"
#include "codec/tiff/libtiff_file.h"
#include "codec/tiff/pixels.h"

typedef struct {
    LibtiffFile tiff;
    Samples samples;
} TiffState;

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
                     .extra_count = extra_count,
                     .extras = extras,
                     .is_big_endian = tiff->encoded.data[0] == 'M'};
}

static bool tiff_open(CodecFile *file, Error *error) {
    TiffState *state = file->state;
    LibtiffFile *tiff = &state->tiff;
    if (!libtiff_open(tiff, file->encoded, error))
        return false;
    /* libtiff passes off a file whose palette was cut off as gray. */
    if (tiff->ran_out && short_tag(tiff, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MINISBLACK)
        return libtiff_fail(tiff, error);
    file->width = long_tag(tiff, TIFFTAG_IMAGEWIDTH);
    file->height = long_tag(tiff, TIFFTAG_IMAGELENGTH);
    file->orientation = find_orientation(tiff);
    file->is_always_turned = true;
    state->samples = read_sample_tags(tiff);
    return tiff_choose_format(&state->samples, file, error);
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
                    tiff_unpack_row(
                        samples, buffer + y * pieces.stride, plane, MIN(pieces.width, width - left),
                        raster_row(raster, (int)(top + y)) + left * raster_pixel_size(raster));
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
    const TiffState *state = file->state;
    const LibtiffFile *tiff = &state->tiff;
    const Samples *samples = &state->samples;
    if (needs_libtiff_colors(tiff, samples))
        return read_libtiff_colors(tiff, file, raster, error);
    Rect area = codec_whole_area(file);
    bool has_bands = samples->format == PIXEL_BANDS;
    *raster = has_bands ? codec_alloc_bands(file, area)
                        : raster_alloc(file->arena, samples->format, area);
    raster->ends_in_alpha = has_bands && samples->ends_in_alpha;
    if (!read_samples(tiff, samples, raster, file->arena, error))
        return false;
    if (samples->format == PIXEL_PALETTE)
        read_palette(tiff, samples->bits, raster_add_palette(raster, file->arena));
    bool is_stored = file->settings->mode == PIXELS_STORED;
    tiff_finish_colors(samples, raster, is_stored ? file->bands : file->settings->channels);
    return true;
}

static void tiff_free_state(void *memory) {
    TiffState *state = memory;
    libtiff_close(&state->tiff);
}

const Codec TIFF_CODEC = {.name = "tiff",
                          .matches = tiff_matches,
                          .open = tiff_open,
                          .read = tiff_read,
                          .state_size = sizeof(TiffState),
                          .free_state = tiff_free_state};
