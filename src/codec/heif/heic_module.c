/* HEIC through libheif, which also crops and turns the image as its boxes say. */
#include <libheif/heif.h>
#include <stdlib.h>

#include "codec/heif/module.h"

struct HeifFile {
    struct heif_context *context;
    struct heif_image_handle *handle;
};

/* Later versions load their decoders here. The module is never unloaded. */
#if LIBHEIF_HAVE_VERSION(1, 13, 0)
__attribute__((constructor)) static void start_library(void) {
    heif_init(NULL);
}
#endif

static const char *cause_of(struct heif_error error) {
    return error.code == heif_error_Ok ? NULL : error.message ?: "it is damaged";
}

const char *stoker_heif_open(Bytes encoded, HeifFile **opened, HeifHeader *header) {
    HeifFile *file = *opened = calloc(1, sizeof *file);
    if (!file || !(file->context = heif_context_alloc()))
        return "out of memory";
#if LIBHEIF_HAVE_VERSION(1, 13, 0)
    heif_context_set_max_decoding_threads(file->context, 0);
#endif
    const char *cause =
        cause_of(heif_context_read_from_memory_without_copy(file->context, encoded.data,
                                                            encoded.size, NULL))
            ?: cause_of(heif_context_get_primary_image_handle(file->context, &file->handle));
    if (cause)
        return cause;
    *header = (HeifHeader){heif_image_handle_get_width(file->handle),
                           heif_image_handle_get_height(file->handle),
                           heif_image_handle_get_luma_bits_per_pixel(file->handle),
                           .has_alpha = heif_image_handle_has_alpha_channel(file->handle)};
    return NULL;
}

static const char *copy_pixels(const struct heif_image *image, const Image *target) {
    enum heif_channel all = heif_channel_interleaved;
    int stride;
    const uint8_t *pixels = heif_image_get_plane_readonly(image, all, &stride);
    if (!pixels || heif_image_get_width(image, all) != target->width ||
        heif_image_get_height(image, all) != target->height || stride < target->stride)
        return "its pixels don't fit its header";
    for (int y = 0; y < target->height; y++)
        memcpy(image_row(target, y), pixels + (ptrdiff_t)y * stride, target->stride);
    return NULL;
}

const char *stoker_heif_read(HeifFile *file, const Image *target) {
    static const enum heif_chroma FORMATS[2][2] = {
        {heif_chroma_interleaved_RGB, heif_chroma_interleaved_RGBA},
        {heif_chroma_interleaved_RRGGBB_LE, heif_chroma_interleaved_RRGGBBAA_LE}};
    struct heif_decoding_options *options = heif_decoding_options_alloc();
    options->convert_hdr_to_8bit = target->dtype == DTYPE_U8;
    struct heif_image *image = NULL;
    enum heif_chroma format = FORMATS[target->dtype == DTYPE_U16][target->channels == 4];
    const char *cause =
        cause_of(heif_decode_image(file->handle, &image, heif_colorspace_RGB, format, options))
            ?: copy_pixels(image, target);
    if (image)
        heif_image_release(image);
    heif_decoding_options_free(options);
    return cause;
}

void stoker_heif_close(HeifFile *file) {
    if (file && file->handle)
        heif_image_handle_release(file->handle);
    if (file && file->context)
        heif_context_free(file->context);
    free(file);
}
