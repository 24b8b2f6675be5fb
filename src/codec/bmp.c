/* Windows and OS/2 bitmaps: palettes of 1, 4 and 8 bits, plain or run-length coded, and colours of
 * 16, 24 and 32 bits. */
#include "codec/codec.h"
#include "codec/samples.h"

enum { FILE_HEADER_SIZE = 14, OS2_HEADER_SIZE = 12, INFO_HEADER_SIZE = 40, MASKS_SIZE = 12 };
enum { LONGEST_INFO_HEADER = 124, DATA_OFFSET_AT = 10 };
enum { PLAIN, RUNS_OF_8_BITS, RUNS_OF_4_BITS, BIT_FIELDS };
enum { END_OF_ROW, END_OF_IMAGE, JUMP }; /* what follows a run's length of 0 */

typedef struct {
    int bits;
    uint32_t compression;
    bool is_top_down;
    uint32_t masks[3];
    Bytes colors; /* blue, green, red, and one more byte where `color_size` is 4 */
    size_t color_size;
    Bytes data;
} Bitmap;

static bool bmp_matches(Bytes encoded) {
    return bytes_start_with(encoded, "BM", 2);
}

/* `fields` is NULL where the file gives none. */
static bool set_masks(Bitmap *bitmap, const uint8_t *fields) {
    int width = bitmap->bits == 16 ? 5 : 8;
    bool is_given = fields && (load_le64(fields) || load_le32(fields + 8));
    for (int c = 0; c < 3; c++) {
        bitmap->masks[c] =
            is_given ? load_le32(fields + 4 * c) : ((1U << width) - 1) << (2 - c) * width;
        if (!bitmap->masks[c])
            return false;
    }
    return true;
}

/* Returns the number of colours, where the header gives one. */
static size_t read_info(const uint8_t *info, CodecFile *file, Bitmap *bitmap) {
    if (load_le32(info) == OS2_HEADER_SIZE) {
        file->width = load_le16(info + 4);
        file->height = load_le16(info + 6);
        *bitmap = (Bitmap){.bits = load_le16(info + 10), .color_size = 3};
        return 0;
    }
    int64_t height = (int32_t)load_le32(info + 8);
    file->width = (int32_t)load_le32(info + 4);
    file->height = MAX(height, -height);
    *bitmap = (Bitmap){.bits = load_le16(info + 14),
                       .compression = load_le32(info + 16),
                       .is_top_down = height < 0,
                       .color_size = 4};
    return load_le32(info + 32);
}

static bool is_readable(const Bitmap *bitmap) {
    int bits = bitmap->bits;
    if (bits == 1 || bits == 2 || bits == 4 || bits == 8)
        return bitmap->compression < BIT_FIELDS;
    return (bits == 16 || bits == 24 || bits == 32) &&
           (bitmap->compression == PLAIN || bitmap->compression == BIT_FIELDS);
}

static bool has_only_grays(const Bitmap *bitmap) {
    const uint8_t *colors = bitmap->colors.data;
    for (size_t at = 0; at + 3 <= bitmap->colors.size; at += bitmap->color_size)
        if (colors[at] != colors[at + 1] || colors[at] != colors[at + 2])
            return false;
    return bitmap->bits <= 8;
}

static bool bmp_open(CodecFile *file, Error *error) {
    Bitmap *bitmap = file->state;
    Bytes info = bytes_after(file->encoded, FILE_HEADER_SIZE);
    size_t size = info.size >= 4 ? load_le32(info.data) : INFO_HEADER_SIZE;
    if (size != OS2_HEADER_SIZE && (size < INFO_HEADER_SIZE || size > LONGEST_INFO_HEADER))
        return codec_fail_damaged("BMP", "its header is of an unknown kind", error);
    if (info.size < size)
        return codec_fail_truncated("BMP", error);
    size_t color_count = read_info(info.data, file, bitmap);
    if (!is_readable(bitmap))
        return codec_fail_damaged("BMP", "its depth or compression is of an unknown kind", error);

    const uint8_t *fields = NULL;
    if (bitmap->compression == BIT_FIELDS) {
        fields = info.data + INFO_HEADER_SIZE;
        size = MAX(size, INFO_HEADER_SIZE + MASKS_SIZE);
        if (info.size < size)
            return codec_fail_truncated("BMP", error);
    }
    if (!set_masks(bitmap, fields))
        return codec_fail_damaged("BMP", "one of its colours has no bits", error);

    size_t colors_size =
        bitmap->bits > 8 ? 0
                         : bitmap->color_size * (color_count ? color_count : 1U << bitmap->bits);
    bitmap->colors = bytes_after(info, size);
    bitmap->colors.size = MIN(bitmap->colors.size, colors_size);
    file->bands = has_only_grays(bitmap) ? 1 : 3;
    /* Some writers leave the offset out, or forget to count the palette. */
    size_t offset = load_le32(file->encoded.data + DATA_OFFSET_AT);
    if (offset == 0 || offset == FILE_HEADER_SIZE + size)
        offset = FILE_HEADER_SIZE + size + colors_size;
    bitmap->data = bytes_after(file->encoded, offset);
    return true;
}

static uint8_t *stored_row(const Bitmap *bitmap, const Raster *raster, int y) {
    return raster_row(raster, bitmap->is_top_down ? y : raster->area.height - 1 - y);
}

static void unpack_colors(const Bitmap *bitmap, const uint8_t *in, int width, uint8_t *out) {
    int step = bitmap->bits / 8;
    for (int c = 0; c < 3; c++) {
        uint32_t mask = bitmap->masks[c];
        int shift = __builtin_ctz(mask);
        if (mask >> shift == 255 && shift % 8 == 0)
            for (int x = 0; x < width; x++)
                out[3 * x + c] = in[x * step + shift / 8];
        else
            for (int x = 0; x < width; x++)
                out[3 * x + c] =
                    (uint8_t)((load_le32(in + x * step) & mask) * UINT64_C(255) / mask);
    }
}

static bool read_plain(const Bitmap *bitmap, const Raster *raster) {
    int width = raster->area.width;
    size_t length = DIVIDE_UP((size_t)width * bitmap->bits, 8);
    size_t stride = ROUND_UP(length, 4);
    if (bitmap->data.size < stride * (raster->area.height - 1) + length)
        return false;
    for (int y = 0; y < raster->area.height; y++) {
        const uint8_t *in = bitmap->data.data + y * stride;
        uint8_t *out = stored_row(bitmap, raster, y);
        if (bitmap->bits > 8)
            unpack_colors(bitmap, in, width, out);
        else
            for (int x = 0; x < width; x++)
                out[x] = (uint8_t)packed_sample(in, x, bitmap->bits);
    }
    return true;
}

/* The bytes of a run or an escape, without its padding. */
static size_t run_size(const uint8_t *code, int bits) {
    if (code[0] > 0 || code[1] < JUMP)
        return 2;
    return code[1] == JUMP ? 4 : 2 + DIVIDE_UP(code[1] * bits, 8);
}

/* A length and the byte to repeat; or 0, a length, and that many samples. Returns the pixels
 * written, which are no more than `room`. */
static int unpack_run(const uint8_t *code, int bits, int room, uint8_t *out) {
    bool is_literal = code[0] == 0;
    int count = MIN(is_literal ? code[1] : code[0], room);
    for (int i = 0; i < count; i++)
        out[i] = (uint8_t)(is_literal ? packed_sample(code + 2, i, bits)
                                      : packed_sample(code + 1, i % (8 / bits), bits));
    return count;
}

static bool read_runs(const Bitmap *bitmap, const Raster *raster) {
    int bits = bitmap->compression == RUNS_OF_4_BITS ? 4 : 8;
    int width = raster->area.width;
    int height = raster->area.height;
    raster_fill(raster, 0);
    Bytes rest = bitmap->data;
    for (int x = 0, y = 0; y < height && (x < width || y < height - 1);) {
        const uint8_t *code = rest.data;
        if (rest.size < 2 || rest.size < run_size(code, bits))
            return false;
        if (code[0] > 0 || code[1] > JUMP) {
            x += unpack_run(code, bits, width - x, stored_row(bitmap, raster, y) + x);
        } else if (code[1] == JUMP) {
            x = MIN(x + code[2], width);
            y += code[3];
        } else if (code[1] == END_OF_IMAGE) {
            break;
        } else {
            x = 0;
            y++;
        }
        rest = bytes_after(rest, ROUND_UP(run_size(code, bits), 2));
    }
    return true;
}

static bool bmp_read(CodecFile *file, Raster *raster, Error *error) {
    const Bitmap *bitmap = file->state;
    *raster = raster_alloc(file->arena, bitmap->bits > 8 ? PIXEL_RGB : PIXEL_PALETTE,
                           codec_whole_area(file));
    Palette *palette = raster_add_palette(raster, file->arena);
    for (size_t i = 0; i < MIN(bitmap->colors.size / bitmap->color_size, 256); i++)
        for (int c = 0; c < 3; c++)
            palette->colors[i][c] = bitmap->colors.data[i * bitmap->color_size + 2 - c];
    bool has_runs = bitmap->compression != PLAIN && bitmap->compression != BIT_FIELDS;
    return (has_runs ? read_runs : read_plain)(bitmap, raster) ||
           codec_fail_truncated("BMP", error);
}

const Codec BMP_CODEC = {.name = "bmp",
                         .matches = bmp_matches,
                         .open = bmp_open,
                         .read = bmp_read,
                         .state_size = sizeof(Bitmap)};
