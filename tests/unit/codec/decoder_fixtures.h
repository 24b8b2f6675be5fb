/* Pictures, files and comparisons for the decoder's tests. Everything is in the test's arena. */
#pragma once

#include <stdio.h> /* jpeglib.h needs FILE */

#include <jpeglib.h>

#include "base/random.h"
#include "codec/decoder.h"
#include "codec/jpeg/markers.h"
#include "support/pictures.h"

/* Waves are like a photo; the others are the extremes of bits a block. */
typedef enum { CONTENT_WAVES, CONTENT_NOISE, CONTENT_FLAT_BORDER, CONTENT_COUNT } Content;

typedef struct {
    int width, height;
    J_COLOR_SPACE space; /* as stored */
    int across, down;    /* the first component's sampling; the others have 1 */
    bool progressive, separate_scans, arithmetic, own_tables;
    int restart_interval;
    int quality; /* 0 for 90 */
    Content content;
    int script; /* of a progressive file: 0 for libjpeg's scans, or a seed for drawn ones */
} JpegRecipe;

/* Waves with noise on them. */
Image fixture_picture(Arena *arena, int width, int height, int channels);
Bytes fixture_jpeg(Arena *arena, const JpegRecipe *recipe);
/* `file` with `removed` bytes at `at` replaced, and followed by the slack that decoders need. */
Bytes fixture_splice(Arena *arena, Bytes file, size_t at, size_t removed, Bytes inserted);
/* The offset of the first, or the last, such marker. */
size_t fixture_find_marker(Bytes jpeg, int marker, bool last);

/* Opens the file, which must be good, and copies all its pixels. */
Image fixture_decode(Arena *arena, Decoder *decoder, Bytes file);
/* Large or tiny, and often at an edge. */
Rect fixture_region(Random *random, const Image *whole);
/* Asserts that many such regions equal their part of `whole`. */
void fixture_check_regions(Decoder *decoder, Bytes file, const Image *whole);
