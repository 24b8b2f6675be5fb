/* Decodes regions of any JPEG file through libjpeg-turbo, with Pillow's pixels and verdicts. */
#pragma once

#include "codec/codec.h"

typedef struct LibjpegReader LibjpegReader;

LibjpegReader *libjpeg_reader_create(void);
void libjpeg_reader_destroy(LibjpegReader *reader);

/* As a Codec's `open` and `read`. */
bool libjpeg_reader_open(LibjpegReader *reader, CodecFile *file, Error *error);
bool libjpeg_reader_read(LibjpegReader *reader, CodecFile *file, Raster *raster, Error *error);
/* Of the file that was opened last. */
bool libjpeg_reader_is_progressive(const LibjpegReader *reader);
/* Call it when a file starts that may be read without having been opened here. */
void libjpeg_reader_forget(LibjpegReader *reader);
