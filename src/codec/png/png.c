/* PNG through libpng. Of an animated file it gives the default image. */
#include <errno.h>
#include <png.h>

#include "codec/codec.h"
#include "codec/png/chunks.h"
#include "codec/png/rows.h"

enum { HEADER_SIZE = 13, DEPTH_AT = 8, COLOR_TYPE_AT = 9 };

typedef struct {
    struct libdeflate_decompressor *inflater;
} PngState;

static bool png_matches(Bytes encoded) {
    return bytes_start_with(encoded, "\x89PNG\r\n\x1a\n", PNG_FIRST_CHUNK);
}

static bool png_open(CodecFile *file, Error *error) {
    PngState *state = file->state;
    if (!state->inflater && !(state->inflater = libdeflate_alloc_decompressor()))
        return FAIL(error, ERROR_SYSTEM, "%s", errno_text(ENOMEM));
    size_t at = PNG_FIRST_CHUNK;
    PngChunk header;
    if (!png_next_chunk(file->encoded, &at, &header))
        return codec_fail_truncated("PNG", error);
    if (!png_chunk_is(header, "IHDR") || header.data.size != HEADER_SIZE)
        return codec_fail_damaged("PNG", "it has no header", error);
    file->width = load_be32(header.data.data);
    file->height = load_be32(header.data.data + 4);
    int type = header.data.data[COLOR_TYPE_AT];
    file->bands = (type & PNG_COLOR_MASK_COLOR ? 3 : 1) + (type & PNG_COLOR_MASK_ALPHA ? 1 : 0);
    file->dtype = header.data.data[DEPTH_AT] == 16 ? DTYPE_U16 : DTYPE_U8;
    file->orientation = png_find_orientation(file->encoded, state->inflater, file->arena);
    return true;
}

static void on_error(png_structp png, const char *message) {
    codec_fail_damaged("PNG", message, png_get_error_ptr(png));
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message) {
    (void)png;
    (void)message;
}

static void *allocate(png_structp png, size_t size) {
    return arena_alloc(png_get_mem_ptr(png), size);
}

static void keep(png_structp png, void *memory) {
    (void)png;
    (void)memory;
}

static void read_bytes(png_structp png, uint8_t *out, size_t size) {
    Bytes *rest = png_get_io_ptr(png);
    if (size > rest->size) {
        codec_fail_truncated("PNG", png_get_error_ptr(png));
        png_longjmp(png, 1);
    }
    memcpy(out, rest->data, size);
    *rest = (Bytes){rest->data + size, rest->size - size};
}

/* Asks libpng for the nearest format of ours. Gamma is ignored, and a photo's alpha dropped. */
static PixelFormat choose_format(png_structp png, png_infop info, bool wants_bands) {
    int depth = png_get_bit_depth(png, info);
    int type = png_get_color_type(png, info);
    if (type == PNG_COLOR_TYPE_PALETTE || depth == 1 || wants_bands) {
        png_set_packing(png);
        if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
            png_set_swap(png);
        return type == PNG_COLOR_TYPE_PALETTE ? PIXEL_PALETTE
               : wants_bands                  ? PIXEL_BANDS
                                              : PIXEL_BILEVEL;
    }
    png_set_strip_16(png);
    if (type & PNG_COLOR_MASK_COLOR)
        return type & PNG_COLOR_MASK_ALPHA ? PIXEL_RGBX : PIXEL_RGB;
    png_set_expand_gray_1_2_4_to_8(png);
    png_set_strip_alpha(png);
    return PIXEL_GRAY;
}

static void read_rows(png_structp png, png_infop info, const Raster *raster) {
    /* As in Pillow, the pixels are guarded by zlib's checksum alone. */
    png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < raster->area.height; y++)
            png_read_row(png, raster_row(raster, y), NULL);
}

/* Whether the file's rows hold the raster's very pixels, in no more bytes than png/rows.c takes. */
static bool is_plain(png_structp png, png_infop info, const Raster *raster) {
    size_t depth = png_get_bit_depth(png, info), size = raster_pixel_size(raster);
    return depth >= 8 && !png_get_interlace_type(png, info) && size <= PNG_LARGEST_PLAIN_PIXEL &&
           png_get_channels(png, info) * depth == 8 * size;
}

static void decode(png_structp png, const CodecFile *file, Raster *raster) {
    const PngState *state = file->state;
    png_infop info = png_create_info_struct(png);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_check_for_invalid_index(png, 0);
    png_read_info(png, info);

    PixelFormat format = choose_format(png, info, codec_wants_bands(file));
    Rect area = codec_whole_area(file);
    *raster = (Raster){.format = format, .area = area, .bands = file->bands, .dtype = file->dtype};
    if (!is_plain(png, info, raster) ||
        !png_read_plain_rows(file->encoded, state->inflater, file->arena, raster)) {
        *raster = format == PIXEL_BANDS ? codec_alloc_bands(file, area)
                                        : raster_alloc(file->arena, format, area);
        read_rows(png, info, raster);
    }
    raster->ends_in_alpha = format == PIXEL_BANDS && file->bands % 2 == 0;
    png_colorp colors;
    int color_count;
    if (png_get_PLTE(png, info, &colors, &color_count))
        memcpy(raster_add_palette(raster, file->arena), colors, color_count * sizeof *colors);
}

/* All of libpng's memory is the arena's, so there is nothing to destroy. */
static bool png_read(CodecFile *file, Raster *raster, Error *error) {
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, error, on_error, on_warning,
                                               file->arena, allocate, keep);
    if (!png)
        return FAIL(error, ERROR_SYSTEM, "libpng is another version than Stoker was built with");
    Bytes rest = file->encoded;
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, &rest, read_bytes);
    decode(png, file, raster);
    return true;
}

static void png_free_state(void *memory) {
    PngState *state = memory;
    libdeflate_free_decompressor(state->inflater);
}

const Codec PNG_CODEC = {.name = "png",
                         .matches = png_matches,
                         .open = png_open,
                         .read = png_read,
                         .state_size = sizeof(PngState),
                         .free_state = png_free_state};
