/* A TIFF file's first page. Where stored values are wanted, the pages of a stack are bands, and
 * only the strips or tiles of the region are decompressed. */
#include "base/bounds.h"
#include "codec/codec.h"
#include "codec/orientation.h"
#include "codec/tiff/pieces.h"
#include "codec/tiff/pixels.h"

typedef struct {
    LibtiffFile tiff;
    Samples samples;
    uint64_t pages[LIMIT_BANDS]; /* the offsets of those that are read */
    int page_count;
} TiffState;

static bool tiff_matches(Bytes encoded) {
    static const char magics[][5] = {"II*\0", "MM\0*", "II+\0", "MM\0+"};
    for (size_t i = 0; i < COUNT_OF(magics); i++)
        if (bytes_start_with(encoded, magics[i], 4))
            return true;
    return false;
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
    return (Samples){.photometric = libtiff_short(tiff, TIFFTAG_PHOTOMETRIC),
                     .bits = libtiff_short(tiff, TIFFTAG_BITSPERSAMPLE),
                     .count = libtiff_short(tiff, TIFFTAG_SAMPLESPERPIXEL),
                     .number_format = libtiff_short(tiff, TIFFTAG_SAMPLEFORMAT),
                     .planar = libtiff_short(tiff, TIFFTAG_PLANARCONFIG),
                     .compression = libtiff_short(tiff, TIFFTAG_COMPRESSION),
                     .extra_count = extra_count,
                     .extras = extras,
                     .is_big_endian = tiff->encoded.data[0] == 'M'};
}

static bool is_like_first_page(const TiffState *state, const CodecFile *file) {
    const LibtiffFile *tiff = &state->tiff;
    Samples own = read_sample_tags(tiff), first = state->samples;
    return own.count == 1 && first.count == 1 && own.bits == first.bits &&
           own.number_format == first.number_format && own.photometric == first.photometric &&
           (own.photometric == PHOTOMETRIC_MINISBLACK ||
            own.photometric == PHOTOMETRIC_MINISWHITE) &&
           libtiff_long(tiff, TIFFTAG_IMAGEWIDTH) == file->width &&
           libtiff_long(tiff, TIFFTAG_IMAGELENGTH) == file->height;
}

static bool turn_to(const TiffState *state, int page, Error *error) {
    const LibtiffFile *tiff = &state->tiff;
    return tiff->TIFFCurrentDirOffset(tiff->handle) == state->pages[page] ||
           tiff->TIFFSetSubDirectory(tiff->handle, state->pages[page]) || libtiff_fail(tiff, error);
}

/* A stack is gray pages of one size and type. Overviews and masks end it, as any other page does.
 */
static bool find_pages(TiffState *state, CodecFile *file, Error *error) {
    LibtiffFile *tiff = &state->tiff;
    while (!tiff->TIFFLastDirectory(tiff->handle)) {
        if (!tiff->TIFFReadDirectory(tiff->handle))
            return libtiff_fail(tiff, error);
        if (libtiff_long(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK))
            break;
        file->drops_pages = !is_like_first_page(state, file);
        if (file->drops_pages)
            break;
        if (state->page_count == LIMIT_BANDS)
            return FAIL(error, ERROR_DATA,
                        "its pages are bands, and over the limit of %d; save fewer, or an array of "
                        "[H,W,C] as one page (planarconfig='contig' in tifffile)",
                        LIMIT_BANDS);
        state->pages[state->page_count++] = tiff->TIFFCurrentDirOffset(tiff->handle);
    }
    return turn_to(state, 0, error);
}

/* libjpeg's conversion, unlike libtiff's own, works on one strip or tile. */
static void leave_colors_to_jpeg(const LibtiffFile *tiff, Samples *samples) {
    if (samples->compression == COMPRESSION_JPEG && samples->photometric == PHOTOMETRIC_YCBCR &&
        samples->count == 3 && samples->planar == PLANARCONFIG_CONTIG &&
        tiff->TIFFSetField(tiff->handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        samples->photometric = PHOTOMETRIC_RGB;
}

static bool open_stored(TiffState *state, CodecFile *file, Error *error) {
    Samples *samples = &state->samples;
    if (!find_pages(state, file, error))
        return false;
    *samples = read_sample_tags(&state->tiff); /* turning pages has freed its `extras` */
    leave_colors_to_jpeg(&state->tiff, samples);
    if (!tiff_choose_format(samples, file, error))
        return false;
    if (state->page_count > 1) {
        samples->planar = PLANARCONFIG_SEPARATE;
        file->bands = samples->kept = state->page_count;
    }
    return true;
}

static bool tiff_open(CodecFile *file, Error *error) {
    TiffState *state = file->state;
    LibtiffFile *tiff = &state->tiff;
    if (!libtiff_open(tiff, file->encoded, error))
        return false;
    /* libtiff passes off a file whose palette was cut off as gray. */
    if (tiff->ran_out && libtiff_short(tiff, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MINISBLACK)
        return libtiff_fail(tiff, error);
    file->width = libtiff_long(tiff, TIFFTAG_IMAGEWIDTH);
    file->height = libtiff_long(tiff, TIFFTAG_IMAGELENGTH);
    file->orientation = find_orientation(tiff);
    file->is_always_turned = true;
    state->samples = read_sample_tags(tiff);
    state->pages[0] = tiff->TIFFCurrentDirOffset(tiff->handle);
    state->page_count = 1;
    return file->settings->mode == PIXELS_STORED ? open_stored(state, file, error)
                                                 : tiff_choose_format(&state->samples, file, error);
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
    int as_stored = libtiff_short(tiff, TIFFTAG_ORIENTATION);
    return tiff->TIFFReadRGBAImageOriented(tiff->handle, file->width, file->height,
                                           (uint32_t *)raster->pixels, as_stored, 1) ||
           libtiff_fail(tiff, error);
}

static Rect area_to_read(const CodecFile *file, const Samples *samples) {
    if (file->settings->mode != PIXELS_STORED)
        return codec_whole_area(file);
    Rect area = file->region;
    return samples->bits % 8 ? (Rect){0, area.top, area.left + area.width, area.height} : area;
}

static bool read_pages(const TiffState *state, const CodecFile *file, Raster *raster,
                       Error *error) {
    const Samples *samples = &state->samples;
    Rect area = area_to_read(file, samples);
    for (int page = 0; page < state->page_count; page++) {
        Pieces pieces;
        if (!turn_to(state, page, error) ||
            !pieces_measure(&pieces, &state->tiff, samples, file, error) ||
            (file->settings->mode == PIXELS_STORED && !pieces_check_present(&pieces, error)))
            return false;
        if (pieces_borrow(&pieces, area, raster))
            return true;
        if (page == 0)
            *raster = samples->format == PIXEL_BANDS
                          ? codec_alloc_bands(file, area)
                          : raster_alloc(file->arena, samples->format, area);
        if (!pieces_read(&pieces, raster, page, file->arena, error))
            return false;
    }
    return true;
}

static bool tiff_read(CodecFile *file, Raster *raster, Error *error) {
    const TiffState *state = file->state;
    const LibtiffFile *tiff = &state->tiff;
    const Samples *samples = &state->samples;
    if (needs_libtiff_colors(tiff, samples))
        return read_libtiff_colors(tiff, file, raster, error);
    if (!read_pages(state, file, raster, error))
        return false;
    raster->ends_in_alpha = samples->format == PIXEL_BANDS && samples->ends_in_alpha;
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
