/* The gray pages of one size and type that a TIFF file starts with: an array of three axes. */
#pragma once

#include "base/buffer.h"
#include "codec/tiff/format.h"
#include "codec/tiff/libtiff_file.h"

/* Zeroed at first, and reused from file to file. Free `offsets`. */
typedef struct {
    Buffer offsets; /* uint64_t */
    bool are_rows;  /* of [H,W,C]; else they are bands */
} TiffPages;

static inline int pages_count(const TiffPages *pages) {
    return (int)(pages->offsets.size / sizeof(uint64_t));
}

/* Holds only the page that libtiff is at. */
void pages_start(TiffPages *pages, const LibtiffFile *tiff);
/* Adds those that follow it, and turns back. Sets `file->drops_pages`. */
bool pages_find(TiffPages *pages, const LibtiffFile *tiff, CodecFile *file, Error *error);
bool pages_turn_to(const TiffPages *pages, const LibtiffFile *tiff, int page, Error *error);

/* Of the page that libtiff is at, and valid until it turns. */
Samples page_samples(const LibtiffFile *tiff);
