#include "codec/tiff/pages.h"

#include "base/bounds.h"

enum { MOST_ROWS = UINT16_MAX }; /* libtiff counted pages in 16 bits until 4.5 */

Samples page_samples(const LibtiffFile *tiff) {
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

static bool is_like(const LibtiffFile *tiff, const Samples *first, const CodecFile *file) {
    Samples own = page_samples(tiff);
    return own.count == 1 && first->count == 1 && own.bits == first->bits &&
           own.number_format == first->number_format && own.photometric == first->photometric &&
           (own.photometric == PHOTOMETRIC_MINISBLACK ||
            own.photometric == PHOTOMETRIC_MINISWHITE) &&
           libtiff_long(tiff, TIFFTAG_IMAGEWIDTH) == file->width &&
           libtiff_long(tiff, TIFFTAG_IMAGELENGTH) == file->height;
}

static void add_page(TiffPages *pages, const LibtiffFile *tiff) {
    uint64_t offset = tiff->TIFFCurrentDirOffset(tiff->handle);
    buffer_append(&pages->offsets, &offset, sizeof offset);
}

void pages_start(TiffPages *pages, const LibtiffFile *tiff) {
    pages->offsets.size = 0;
    pages->are_rows = false;
    add_page(pages, tiff);
}

static bool fail_too_many(const TiffPages *pages, const CodecFile *file, Error *error) {
    if (pages->are_rows)
        return FAIL(error, ERROR_DATA, "its pages are rows, and over the limit of %d; save fewer",
                    MOST_ROWS);
    return FAIL(error, ERROR_DATA, "its pages are bands, and over the limit of %d; save fewer%s",
                LIMIT_BANDS,
                file->width <= LIMIT_BANDS ? ", or give --axes hwc if it is an array of [H,W,C]"
                                           : "");
}

/* Overviews and masks end the array, as any other page does. */
bool pages_find(TiffPages *pages, const LibtiffFile *tiff, CodecFile *file, Error *error) {
    Samples first = page_samples(tiff);
    file->drops_pages = libtiff_long(tiff, TIFFTAG_IMAGEDEPTH) > 1;
    while (!file->drops_pages && !tiff->TIFFLastDirectory(tiff->handle)) {
        if (!tiff->TIFFReadDirectory(tiff->handle))
            return libtiff_fail(tiff, error);
        if (libtiff_long(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK))
            break;
        file->drops_pages = !is_like(tiff, &first, file);
        if (file->drops_pages)
            break;
        pages->are_rows = file->settings->band_place == BANDS_LAST;
        if (pages_count(pages) == (pages->are_rows ? MOST_ROWS : LIMIT_BANDS))
            return fail_too_many(pages, file, error);
        add_page(pages, tiff);
    }
    if (pages->are_rows && file->width > LIMIT_BANDS)
        return FAIL(error, ERROR_DATA,
                    "its pages are too wide to be rows of up to %d bands; if they are bands, give "
                    "--axes chw",
                    LIMIT_BANDS);
    return pages_turn_to(pages, tiff, 0, error);
}

bool pages_turn_to(const TiffPages *pages, const LibtiffFile *tiff, int page, Error *error) {
    uint64_t offset = ((const uint64_t *)pages->offsets.data)[page];
    return tiff->TIFFCurrentDirOffset(tiff->handle) == offset ||
           tiff->TIFFSetSubDirectory(tiff->handle, offset) || libtiff_fail(tiff, error);
}
