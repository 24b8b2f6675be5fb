/* GIF through giflib. Of an animation it gives the first frame. */
#include <gif_lib.h>

#include "codec/codec.h"

/* A file, read up to its first frame's pixels. */
typedef struct {
    GifFileType *gif;
    Bytes rest;
    bool ran_out;
    uint8_t backdrop; /* the index around a frame that is smaller than the screen */
} GifReader;

static bool gif_matches(Bytes encoded) {
    return bytes_start_with(encoded, "GIF87a", 6) || bytes_start_with(encoded, "GIF89a", 6);
}

static int read_bytes(GifFileType *gif, GifByteType *out, int count) {
    GifReader *reader = gif->UserData;
    if ((size_t)count > reader->rest.size) {
        /* Only the empty block that ends a frame may be missing: it makes earlier ones fail. */
        reader->ran_out = true;
        *out = 0;
        return count == 1;
    }
    memcpy(out, reader->rest.data, count);
    reader->rest = bytes_after(reader->rest, count);
    return count;
}

static bool read_extension(GifReader *reader) {
    int kind;
    GifByteType *block; /* its length, then its bytes */
    if (!DGifGetExtension(reader->gif, &kind, &block))
        return false;
    GraphicsControlBlock control;
    if (kind == GRAPHICS_EXT_FUNC_CODE && block &&
        DGifExtensionToGCB(block[0], block + 1, &control) &&
        control.TransparentColor != NO_TRANSPARENT_COLOR)
        reader->backdrop = (uint8_t)control.TransparentColor;
    while (block)
        if (!DGifGetExtensionNext(reader->gif, &block))
            return false;
    return true;
}

static bool find_frame(GifReader *reader) {
    for (;;) {
        GifRecordType type = UNDEFINED_RECORD_TYPE; /* stays so at a stray byte, which is passed */
        DGifGetRecordType(reader->gif, &type);
        if (type == IMAGE_DESC_RECORD_TYPE)
            return DGifGetImageDesc(reader->gif);
        if (type == TERMINATE_RECORD_TYPE)
            reader->gif->Error = D_GIF_ERR_NO_IMAG_DSCR;
        if (type == TERMINATE_RECORD_TYPE || reader->ran_out ||
            (type == EXTENSION_RECORD_TYPE && !read_extension(reader)))
            return false;
    }
}

typedef bool FrameUse(const GifReader *reader, CodecFile *file, Raster *raster);

static bool with_first_frame(CodecFile *file, FrameUse *use, Raster *raster, Error *error) {
    GifReader reader = {.rest = file->encoded};
    int code = 0;
    reader.gif = DGifOpen(&reader, read_bytes, &code);
    bool ok = reader.gif && find_frame(&reader) && use(&reader, file, raster);
    if (reader.gif) {
        code = reader.gif->Error;
        DGifCloseFile(reader.gif, NULL);
    }
    if (ok)
        return true;
    const char *cause = GifErrorString(code);
    return reader.ran_out ? codec_fail_truncated("GIF", error)
                          : codec_fail_damaged("GIF", cause ? cause : "it is damaged", error);
}

static const ColorMapObject *frame_colors(const GifFileType *gif) {
    return gif->Image.ColorMap ? gif->Image.ColorMap : gif->SColorMap;
}

static bool has_only_grays(const ColorMapObject *map) {
    for (int i = 0; map && i < map->ColorCount; i++)
        if (map->Colors[i].Red != map->Colors[i].Green || map->Colors[i].Red != map->Colors[i].Blue)
            return false;
    return true;
}

/* The screen grows to hold the frame. */
static bool measure(const GifReader *reader, CodecFile *file, Raster *unused) {
    (void)unused;
    const GifFileType *gif = reader->gif;
    file->width = MAX(gif->SWidth, gif->Image.Left + gif->Image.Width);
    file->height = MAX(gif->SHeight, gif->Image.Top + gif->Image.Height);
    file->bands = has_only_grays(frame_colors(gif)) ? 1 : 3;
    return true;
}

static bool gif_open(CodecFile *file, Error *error) {
    return with_first_frame(file, measure, NULL, error);
}

/* Without colours, or with colours that equal their indices, indices are gray levels. */
static bool is_gray(const ColorMapObject *map) {
    for (int i = 0; map && i < map->ColorCount; i++)
        if (map->Colors[i].Red != i || map->Colors[i].Green != i || map->Colors[i].Blue != i)
            return false;
    return true;
}

static bool decode(const GifReader *reader, CodecFile *file, Raster *raster) {
    static const struct {
        int first, step;
    } passes[] = {{0, 1}, {0, 8}, {4, 8}, {2, 4}, {1, 2}}; /* the plain order, then interlaced */
    const GifImageDesc *frame = &reader->gif->Image;
    const ColorMapObject *map = frame_colors(reader->gif);
    *raster = raster_alloc(file->arena, is_gray(map) ? PIXEL_GRAY : PIXEL_PALETTE,
                           codec_whole_area(file));
    if (map)
        memcpy(raster_add_palette(raster, file->arena), map->Colors,
               map->ColorCount * sizeof *map->Colors);
    raster_fill(raster, reader->backdrop);
    size_t end = frame->Interlace ? COUNT_OF(passes) : 1;
    for (size_t pass = frame->Interlace; pass < end; pass++)
        for (int y = passes[pass].first; y < frame->Height; y += passes[pass].step)
            if (!DGifGetLine(reader->gif, raster_row(raster, frame->Top + y) + frame->Left,
                             frame->Width))
                return false;
    return true;
}

static bool gif_read(CodecFile *file, Raster *raster, Error *error) {
    return with_first_frame(file, decode, raster, error);
}

const Codec GIF_CODEC = {.name = "gif", .matches = gif_matches, .open = gif_open, .read = gif_read};
