/* WebP through libwebp. Of an animation it gives the first frame, on a black canvas. */
#include <webp/demux.h>

#include "codec/codec.h"
#include "codec/orientation.h"

typedef struct {
    Bytes frame;
    Rect place; /* on the canvas */
} WebpState;

static bool webp_matches(Bytes encoded) {
    return encoded.size >= 12 && bytes_start_with(encoded, "RIFF", 4) &&
           memcmp(encoded.data + 8, "WEBP", 4) == 0;
}

static Bytes find_chunk(const WebPDemuxer *demuxer, const char *name) {
    WebPChunkIterator found;
    if (!WebPDemuxGetChunk(demuxer, name, 1, &found))
        return (Bytes){0};
    Bytes chunk = {found.chunk.bytes, found.chunk.size};
    WebPDemuxReleaseChunkIterator(&found);
    return chunk;
}

static bool read_header(const WebPDemuxer *demuxer, CodecFile *file) {
    WebPIterator frame;
    if (!WebPDemuxGetFrame(demuxer, 1, &frame))
        return false;
    *(WebpState *)file->state =
        (WebpState){{frame.fragment.bytes, frame.fragment.size},
                    {frame.x_offset, frame.y_offset, frame.width, frame.height}};
    WebPDemuxReleaseIterator(&frame);
    file->width = WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_WIDTH);
    file->height = WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_HEIGHT);
    file->orientation =
        orientation_of_metadata(find_chunk(demuxer, "EXIF"), find_chunk(demuxer, "XMP "));
    return true;
}

static bool webp_open(CodecFile *file, Error *error) {
    if (load_le32(file->encoded.data + 4) > file->encoded.size - 8)
        return codec_fail_truncated("WebP", error);
    /* The demuxer checks that every frame lies on the canvas. */
    WebPDemuxer *demuxer = WebPDemux(&(WebPData){file->encoded.data, file->encoded.size});
    bool ok = demuxer && read_header(demuxer, file);
    WebPDemuxDelete(demuxer);
    return ok || codec_fail_damaged("WebP", "its chunks are damaged", error);
}

static bool webp_read(CodecFile *file, Raster *raster, Error *error) {
    const WebpState *state = file->state;
    Rect place = state->place;
    *raster = raster_alloc(file->arena, PIXEL_RGB, codec_whole_area(file));
    if (place.width < file->width || place.height < file->height)
        raster_fill(raster, 0);
    uint8_t *corner = raster_row(raster, place.top) + 3 * place.left;
    size_t room = raster_row(raster, raster->area.height) - corner;
    if (!WebPDecodeRGBInto(state->frame.data, state->frame.size, corner, room, (int)raster->stride))
        return codec_fail_damaged("WebP", "its pixels are damaged", error);
    return true;
}

const Codec WEBP_CODEC = {.name = "webp",
                          .matches = webp_matches,
                          .open = webp_open,
                          .read = webp_read,
                          .state_size = sizeof(WebpState)};
