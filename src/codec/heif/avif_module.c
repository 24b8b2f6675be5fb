/* AVIF through libavif, set up as Pillow sets it up. */
#include <avif/avif.h>

#include "codec/heif/module.h"

static avifDecoder *decoder_of(HeifFile *file) {
    return (avifDecoder *)file;
}

static const char *cause_of(avifResult result) {
    return result == AVIF_RESULT_OK ? NULL : avifResultToString(result);
}

static int orientation_of(const avifImage *image) {
    /* By quarter turns; then without a mirror, top to bottom, and left to right. */
    static const int ORIENTATIONS[4][3] = {{1, 4, 2}, {8, 5, 7}, {3, 2, 4}, {6, 7, 5}};
#if AVIF_VERSION_MAJOR >= 1
    int axis = image->imir.axis;
#else
    int axis = image->imir.mode;
#endif
    int turns = image->transformFlags & AVIF_TRANSFORM_IROT ? image->irot.angle % 4 : 0;
    return ORIENTATIONS[turns][image->transformFlags & AVIF_TRANSFORM_IMIR ? 1 + axis % 2 : 0];
}

const char *stoker_heif_open(Bytes encoded, HeifFile **file, HeifHeader *header) {
    avifDecoder *decoder = avifDecoderCreate();
    *file = (HeifFile *)decoder;
    if (!decoder)
        return "out of memory";
    decoder->maxThreads = 1;
    decoder->strictFlags &= ~(AVIF_STRICT_CLAP_VALID | AVIF_STRICT_PIXI_REQUIRED);
    const char *cause = cause_of(avifDecoderSetIOMemory(decoder, encoded.data, encoded.size))
                            ?: cause_of(avifDecoderParse(decoder));
    if (cause)
        return cause;
    const avifImage *image = decoder->image;
    *header = (HeifHeader){image->width, image->height, (int)image->depth, decoder->alphaPresent,
                           .orientation = orientation_of(image)};
    if (header->orientation == 1 && !image->exif.size)
        header->xmp = (Bytes){image->xmp.data, image->xmp.size};
    return NULL;
}

const char *stoker_heif_read(HeifFile *file, const Image *target) {
    avifDecoder *decoder = decoder_of(file);
    const char *cause = cause_of(avifDecoderNthImage(decoder, 0));
    if (cause)
        return cause;
    avifRGBImage colors;
    avifRGBImageSetDefaults(&colors, decoder->image);
    if (colors.width != (uint32_t)target->width || colors.height != (uint32_t)target->height ||
        (target->dtype == DTYPE_U16 && colors.depth <= 8))
        return "its pixels don't fit its header";
    if (target->dtype == DTYPE_U8)
        colors.depth = 8;
    colors.format = target->channels == 4 ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
    colors.pixels = target->pixels;
    colors.rowBytes = (uint32_t)target->stride;
    return cause_of(avifImageYUVToRGB(decoder->image, &colors));
}

void stoker_heif_close(HeifFile *file) {
    if (file)
        avifDecoderDestroy(decoder_of(file));
}
