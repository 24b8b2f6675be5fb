#include "codec/tiff/pieces.h"

#include "base/bounds.h"
#include "codec/cells.h"
#include "codec/samples.h"
#include "codec/tiff/pixels.h"

/* Up to here, a piece of each plane is held at once, so that pixels are written only once. */
enum { MOST_BYTES_TOGETHER = 64 << 20 };

static bool is_planar(const Samples *samples) {
    return samples->planar == PLANARCONFIG_SEPARATE;
}

static bool has_whole_bands(const Samples *samples) {
    return samples->format == PIXEL_BANDS && samples->bits == 8 * dtype_size(samples->stored_type);
}

static size_t bits_a_pixel(const Samples *samples) {
    return (size_t)samples->bits * (is_planar(samples) ? 1 : samples->count);
}

bool pieces_measure(Pieces *pieces, const LibtiffFile *tiff, const Samples *samples, Error *error) {
    *pieces = (Pieces){tiff, samples, tiff->TIFFIsTiled(tiff->handle),
                       .image_height = libtiff_long(tiff, TIFFTAG_IMAGELENGTH)};
    if (pieces->are_tiles) {
        pieces->width = libtiff_long(tiff, TIFFTAG_TILEWIDTH);
        pieces->height = libtiff_long(tiff, TIFFTAG_TILELENGTH);
        pieces->stride = tiff->TIFFTileRowSize(tiff->handle);
    } else {
        pieces->width = libtiff_long(tiff, TIFFTAG_IMAGEWIDTH);
        pieces->height = MIN(libtiff_long(tiff, TIFFTAG_ROWSPERSTRIP), pieces->image_height);
        pieces->stride = tiff->TIFFScanlineSize(tiff->handle);
    }
    if (!pieces->width || !pieces->height ||
        pieces->stride != DIVIDE_UP(pieces->width * bits_a_pixel(samples), 8))
        return codec_fail_damaged("TIFF", "its strips or tiles don't fit its samples", error);
    if (pieces->stride > LIMIT_SAMPLE_BYTES / pieces->height || pieces->width > LIMIT_SAMPLE_BYTES)
        return codec_fail_damaged("TIFF", "its strips or tiles are too large", error);
    pieces->lie_bare =
        has_whole_bands(samples) && libtiff_short(tiff, TIFFTAG_COMPRESSION) == COMPRESSION_NONE &&
        libtiff_short(tiff, TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB &&
        (samples->bits == 8 || samples->is_big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__));
    return true;
}

static uint32_t number_of(const Pieces *pieces, int column, int row, int plane) {
    const LibtiffFile *tiff = pieces->tiff;
    uint32_t top = row * pieces->height;
    return pieces->are_tiles
               ? tiff->TIFFComputeTile(tiff->handle, column * pieces->width, top, 0, plane)
               : tiff->TIFFComputeStrip(tiff->handle, top, plane);
}

/* Decompressed. The last strip of each plane may be short. */
static size_t size_of(const Pieces *pieces, uint32_t number) {
    uint32_t top = number % DIVIDE_UP(pieces->image_height, pieces->height) * pieces->height;
    return pieces->stride *
           (pieces->are_tiles ? pieces->height : MIN(pieces->height, pieces->image_height - top));
}

bool pieces_check_present(const Pieces *pieces, Error *error) {
    const LibtiffFile *tiff = pieces->tiff;
    uint32_t count = pieces->are_tiles ? tiff->TIFFNumberOfTiles(tiff->handle)
                                       : tiff->TIFFNumberOfStrips(tiff->handle);
    bool is_compressed = libtiff_short(tiff, TIFFTAG_COMPRESSION) != COMPRESSION_NONE;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t offset = tiff->TIFFGetStrileOffset(tiff->handle, i);
        uint64_t size = tiff->TIFFGetStrileByteCount(tiff->handle, i);
        if (!offset || !size)
            return codec_fail_damaged("TIFF", "it leaves out strips or tiles, as sparse files do",
                                      error);
        if (bytes_after(tiff->encoded, offset).size < (is_compressed ? size : size_of(pieces, i)))
            return codec_fail_truncated("TIFF", error);
    }
    return true;
}

/* NULL where libtiff must read it. */
static const uint8_t *find_bare(const Pieces *pieces, uint32_t number) {
    const LibtiffFile *tiff = pieces->tiff;
    if (!pieces->lie_bare)
        return NULL;
    Bytes rest = bytes_after(tiff->encoded, tiff->TIFFGetStrileOffset(tiff->handle, number));
    uint64_t size = MIN(rest.size, tiff->TIFFGetStrileByteCount(tiff->handle, number));
    return size >= size_of(pieces, number) ? rest.data : NULL;
}

bool pieces_borrow(const Pieces *pieces, Rect area, Raster *raster) {
    const Samples *samples = pieces->samples;
    Rect cells = cells_of(area, (int)pieces->width, (int)pieces->height);
    if (cells.width > 1 || (is_planar(samples) && samples->kept > 1))
        return false;
    const uint8_t *first = find_bare(pieces, number_of(pieces, cells.left, cells.top, 0));
    for (int i = 1; first && i < cells.height; i++) {
        const uint8_t *next = find_bare(pieces, number_of(pieces, cells.left, cells.top + i, 0));
        if (!next || (size_t)(next - first) != i * pieces->stride * pieces->height)
            return false;
    }
    SampleRun run = {first, dtype_size(samples->stored_type), samples->stored_type,
                     samples->is_big_endian};
    if (!first || !samples_are_ready(run))
        return false;
    first += area.top % pieces->height * pieces->stride +
             area.left % pieces->width * bits_a_pixel(samples) / 8;
    Image image = {(uint8_t *)first,          area.width,          area.height, samples->kept,
                   (ptrdiff_t)pieces->stride, samples->stored_type};
    *raster = raster_of_bands(&image, area);
    return true;
}

static const uint8_t *fetch(const Pieces *pieces, uint32_t number, uint8_t *buffer) {
    const LibtiffFile *tiff = pieces->tiff;
    const uint8_t *bare = find_bare(pieces, number);
    if (bare)
        return bare;
    tmsize_t size = (tmsize_t)(pieces->stride * pieces->height);
    memset(buffer, 0, size); /* some of libtiff's codecs pass a piece that they left unfinished */
    tmsize_t got = pieces->are_tiles
                       ? tiff->TIFFReadEncodedTile(tiff->handle, number, buffer, size)
                       : tiff->TIFFReadEncodedStrip(tiff->handle, number, buffer, size);
    return got >= 0 ? buffer : NULL;
}

/* The pieces of some planes that lie at one place. */
typedef struct {
    int column, row;
    int band, count; /* the raster's band that the first is for */
    const uint8_t *data[LIMIT_BANDS];
} Stack;

static void unpack(const Pieces *pieces, Stack *stack, const Raster *raster) {
    const Samples *samples = pieces->samples;
    Rect area = raster->area;
    int64_t left = (int64_t)stack->column * pieces->width,
            top = (int64_t)stack->row * pieces->height;
    Rect shown = {(int)MAX(left, area.left), (int)MAX(top, area.top), 0, 0};
    shown.width = (int)MIN(left + pieces->width, area.left + area.width) - shown.left;
    shown.height = (int)MIN(top + pieces->height, area.top + area.height) - shown.top;
    Raster part = raster_region(raster, shown);
    size_t skipped =
        (shown.top - top) * pieces->stride + (shown.left - left) * bits_a_pixel(samples) / 8;
    SampleRun run = {NULL, dtype_size(samples->stored_type), samples->stored_type,
                     __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__};
    for (int y = 0; y < shown.height; y++, skipped = pieces->stride) {
        for (int i = 0; i < stack->count; i++)
            stack->data[i] += skipped;
        if (stack->count > 1)
            samples_interleave(run, stack->data, stack->count, shown.width, raster_row(&part, y));
        else
            tiff_unpack_row(samples, stack->data[0], stack->band, shown.width,
                            raster_row(&part, y));
    }
}

bool pieces_read(const Pieces *pieces, const Raster *raster, int first_band, Arena *scratch,
                 Error *error) {
    const Samples *samples = pieces->samples;
    int planes = is_planar(samples) ? MIN(samples->kept, samples->count) : 1;
    size_t size = ROUND_UP(pieces->stride * pieces->height, ARENA_SLACK);
    bool go_together =
        has_whole_bands(samples) && planes <= LIMIT_BANDS && planes * size <= MOST_BYTES_TOGETHER;
    Stack stack = {.count = go_together ? planes : 1};
    arena_reset(scratch);
    uint8_t *buffers = arena_alloc(scratch, stack.count * size);
    Rect cells = cells_of(raster->area, (int)pieces->width, (int)pieces->height);
    for (int plane = 0; plane < planes; plane += stack.count) {
        stack.band = first_band + plane;
        for (int cell = 0; cell < cells.width * cells.height; cell++) {
            stack.column = cells.left + cell % cells.width;
            stack.row = cells.top + cell / cells.width;
            for (int i = 0; i < stack.count; i++) {
                uint32_t number = number_of(pieces, stack.column, stack.row, plane + i);
                if (!(stack.data[i] = fetch(pieces, number, buffers + i * size)))
                    return libtiff_fail(pieces->tiff, error);
            }
            unpack(pieces, &stack, raster);
        }
    }
    return true;
}
