#include "codec/codec.h"

const Codec *const CODECS[CODEC_COUNT] = {&JPEG_CODEC, &PNG_CODEC,  &WEBP_CODEC, &GIF_CODEC,
                                          &BMP_CODEC,  &TIFF_CODEC, &PNM_CODEC,  &NPY_CODEC,
                                          &AVIF_CODEC, &HEIC_CODEC};

int codec_find(Bytes encoded) {
    for (int i = 0; i < CODEC_COUNT; i++)
        if (CODECS[i]->matches(encoded))
            return i;
    return -1;
}
