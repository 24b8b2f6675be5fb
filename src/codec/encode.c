#include "codec/encode.h"

#include <png.h>

#include "codec/decoder.h"
#include "codec/jpeg/libjpeg_support.h"

/* Lets libjpeg write at the end of a Buffer. */
typedef struct {
    struct jpeg_destination_mgr manager;
    Buffer *out;
} Destination;

static boolean add_room(j_compress_ptr jpeg) {
    enum { STEP = 1 << 16 };
    Destination *destination = (Destination *)jpeg->dest;
    destination->manager.next_output_byte = buffer_extend(destination->out, STEP);
    destination->manager.free_in_buffer = STEP;
    return TRUE;
}

static void start_output(j_compress_ptr jpeg) {
    add_room(jpeg);
}

static void end_output(j_compress_ptr jpeg) {
    Destination *destination = (Destination *)jpeg->dest;
    destination->out->size -= destination->manager.free_in_buffer;
}

static bool compress(j_compress_ptr jpeg, Destination *destination, const Image *image,
                     int quality) {
    if (setjmp(((LibjpegErrors *)jpeg->err)->escape))
        return false;
    jpeg_create_compress(jpeg);
    jpeg->dest = &destination->manager;
    jpeg->image_width = image->width;
    jpeg->image_height = image->height;
    jpeg->input_components = image->channels;
    jpeg->in_color_space = image->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, quality, TRUE);
    jpeg_start_compress(jpeg, TRUE);
    while (jpeg->next_scanline < jpeg->image_height)
        jpeg_write_scanlines(jpeg, &(JSAMPROW){image_row(image, (int)jpeg->next_scanline)}, 1);
    jpeg_finish_compress(jpeg);
    return true;
}

bool encode_jpeg(const Image *image, int quality, Buffer *out, Error *error) {
    LibjpegErrors errors;
    struct jpeg_compress_struct jpeg = {.err = libjpeg_errors_init(&errors)};
    Destination destination = {{.init_destination = start_output,
                                .empty_output_buffer = add_room,
                                .term_destination = end_output},
                               out};
    size_t start = out->size;
    bool ok = compress(&jpeg, &destination, image, quality);
    jpeg_destroy_compress(&jpeg);
    if (ok)
        return true;
    out->size = start;
    return FAIL(error, ERROR_DATA, "can't encode as JPEG: %s", errors.message);
}

static bool decode_into(Bytes file, const Image *target, Error *error) {
    /* The fast path would build its tables for this one image. */
    Decoder *decoder =
        decoder_create(&(DecoderSettings){.channels = target->channels, .libjpeg_only = true});
    Image pixels;
    bool ok = decoder_open(decoder, file, (Bytes){0}, error) &&
              decoder_read_whole(decoder, &pixels, error);
    for (int y = 0; ok && y < target->height; y++)
        memcpy(image_row(target, y), image_row(&pixels, y),
               (size_t)target->width * target->channels);
    decoder_destroy(decoder);
    return ok;
}

bool encode_jpeg_and_back(const Image *source, int quality, const Image *target, Error *error) {
    Buffer file = {0};
    bool ok = encode_jpeg(source, quality, &file, error);
    buffer_reserve(&file, file.size + ARENA_SLACK);
    ok = ok && decode_into(buffer_bytes(&file), target, error);
    buffer_free(&file);
    return ok;
}

bool encode_png(const Image *image, Buffer *out, Error *error) {
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = image->width,
                     .height = image->height,
                     .format = image->channels == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB};
    size_t start = out->size;
    size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    bool ok = png_image_write_to_memory(&png, buffer_extend(out, size), &size, 0, image->pixels,
                                        (png_int_32)image->stride, NULL);
    out->size = start + (ok ? size : 0);
    return ok || FAIL(error, ERROR_DATA, "can't encode as PNG: %s", png.message);
}
