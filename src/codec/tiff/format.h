/* What a TIFF file's samples are, and which format of ours they are unpacked to. */
#pragma once

#include "codec/codec.h"

typedef struct {
    /* What the tags say. */
    uint16_t photometric, bits, count, number_format, planar, compression;
    uint16_t extra_count;
    const uint16_t *extras; /* what the last `extra_count` samples are */
    bool is_big_endian;
    /* Set by tiff_choose_format. */
    PixelFormat format;
    int kept; /* samples of each pixel that `format` holds */
    bool is_premultiplied, ends_in_alpha;
    DType stored_type; /* the smallest that holds a sample */
} Samples;

/* Also describes the file's bands in `file`. Fails for samples that aren't read. */
bool tiff_choose_format(Samples *samples, CodecFile *file, Error *error);
