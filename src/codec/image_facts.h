/* What is asked of a decoder, and what it finds in a file. */
#pragma once

#include "base/image.h"
#include "base/machine.h"

typedef enum {
    PIXELS_PHOTO,   /* U8 in `channels`, as Pillow's convert gives them */
    PIXELS_INDICES, /* a mask's palette indices or gray values, in 1 channel of U8 or U16 */
    PIXELS_STORED,  /* the file's own bands, unscaled: U8, U16, or F32 for any other type */
} PixelMode;

/* Among three axes that a file doesn't name. Usually last in a .npy file, and first in TIFF pages.
 */
typedef enum { BANDS_AS_USUAL, BANDS_FIRST, BANDS_LAST } BandPlace;

typedef struct {
    PixelMode mode;
    int channels; /* of a photo. 3: RGB; 1: gray */
    bool apply_exif;
    BandPlace band_place;
    bool libjpeg_only;
    bool allow_shrink; /* --fast-decode */
    SimdLevel simd;
} DecoderSettings;

typedef struct {
    int width, height; /* after any EXIF rotation that is applied */
    int channels;      /* of the pixels that reads give */
    DType dtype;       /* likewise */
    int orientation;   /* EXIF's, 1 to 8; 1 for TIFF, which is always turned upright */
    const char *codec; /* "jpeg", "png", ... */
    /* What reads leave out, other than alpha, as static text that can follow a file's name;
     * NULL for nothing. Where Pillow wouldn't read such a file, it is bad instead. */
    const char *loss;
} ImageFacts;

/* What one decoding of a file finds that makes the next quicker, with the same pixels. */
typedef struct {
    Bytes baseline; /* a progressive JPEG file rewritten, followed by ARENA_SLACK readable bytes */
    Bytes points;   /* seek points down to some row; those found later are added at the end */
    size_t all_points_size;
} Shortcut;
