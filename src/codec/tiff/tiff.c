/* A TIFF file's first page. Where stored values are wanted, pages that are alike make one image,
 * and only the strips or tiles of the region are decompressed. */
#include "codec/codec.h"
#include "codec/orientation.h"
#include "codec/tiff/pages.h"
#include "codec/tiff/pieces.h"
#include "codec/tiff/pixels.h"

typedef struct {
    LibtiffFile tiff;
    Samples samples;
    TiffPages pages; /* those that are read */
    Arena scratch;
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

/* libjpeg's conversion, unlike libtiff's own, works on one strip or tile. */
static void leave_colors_to_jpeg(const LibtiffFile *tiff, Samples *samples) {
    if (samples->compression == COMPRESSION_JPEG && samples->photometric == PHOTOMETRIC_YCBCR &&
        samples->count == 3 && samples->planar == PLANARCONFIG_CONTIG &&
        tiff->TIFFSetField(tiff->handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        samples->photometric = PHOTOMETRIC_RGB;
}

static bool open_stored(TiffState *state, CodecFile *file, Error *error) {
    Samples *samples = &state->samples;
    if (!pages_find(&state->pages, &state->tiff, file, error))
        return false;
    *samples = page_samples(&state->tiff); /* turning pages has freed its `extras` */
    leave_colors_to_jpeg(&state->tiff, samples);
    if (!tiff_choose_format(samples, file, error))
        return false;
    int count = pages_count(&state->pages);
    if (state->pages.are_rows) {
        file->bands = (int)file->width;
        file->width = file->height;
        file->height = count;
    } else if (count > 1) {
        samples->planar = PLANARCONFIG_SEPARATE;
        file->bands = samples->kept = count;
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
    state->samples = page_samples(tiff);
    pages_start(&state->pages, tiff);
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

static bool open_page(const TiffState *state, const CodecFile *file, int page, Pieces *pieces,
                      Error *error) {
    return pages_turn_to(&state->pages, &state->tiff, page, error) &&
           pieces_measure(pieces, &state->tiff, &state->samples, error) &&
           (file->settings->mode != PIXELS_STORED || pieces_check_present(pieces, error));
}

static bool read_pages(TiffState *state, const CodecFile *file, Raster *raster, Error *error) {
    const Samples *samples = &state->samples;
    Rect area = area_to_read(file, samples);
    for (int page = 0; page < pages_count(&state->pages); page++) {
        Pieces pieces;
        if (!open_page(state, file, page, &pieces, error))
            return false;
        if (pieces_borrow(&pieces, area, raster))
            return true;
        if (page == 0)
            *raster = samples->format == PIXEL_BANDS
                          ? codec_alloc_bands(file, area)
                          : raster_alloc(file->arena, samples->format, area);
        if (!pieces_read(&pieces, raster, page, &state->scratch, error))
            return false;
    }
    return true;
}

/* A page is a gray image, with a row for each pixel and a column for each band. */
static bool read_pages_as_rows(TiffState *state, const CodecFile *file, Raster *raster,
                               Error *error) {
    Rect region = file->region, wanted = {0, region.left, file->bands, region.width};
    *raster = codec_alloc_bands(file, region);
    Image row = {NULL,       wanted.width, wanted.height, 1, (ptrdiff_t)raster_pixel_size(raster),
                 file->dtype};
    for (int page = 0; page < file->height; page++) {
        Pieces pieces;
        if (!open_page(state, file, page, &pieces, error))
            return false;
        if (page < region.top || page >= region.top + region.height)
            continue;
        row.pixels = raster_row(raster, page - region.top);
        Raster target = raster_of_bands(&row, wanted);
        if (!pieces_read(&pieces, &target, 0, &state->scratch, error))
            return false;
    }
    return true;
}

static bool tiff_read(CodecFile *file, Raster *raster, Error *error) {
    TiffState *state = file->state;
    const LibtiffFile *tiff = &state->tiff;
    const Samples *samples = &state->samples;
    if (state->pages.are_rows)
        return read_pages_as_rows(state, file, raster, error);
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
    buffer_free(&state->pages.offsets);
    arena_free(&state->scratch);
}

const Codec TIFF_CODEC = {.name = "tiff",
                          .matches = tiff_matches,
                          .open = tiff_open,
                          .read = tiff_read,
                          .state_size = sizeof(TiffState),
                          .free_state = tiff_free_state};
