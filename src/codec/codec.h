/* What an image format gives the decoder. Each is declared and counted below, and listed in
 * codec.c. */
#pragma once

#include "base/error.h"
#include "codec/image_facts.h"
#include "codec/raster.h"

typedef struct JpegExcerpt JpegExcerpt;

/* One image file, from its header to its pixels. */
typedef struct {
    const DecoderSettings *settings;
    Bytes encoded, seek_entry;
    Arena *arena; /* reset for each file */
    void *state;  /* the codec's: `state_size` bytes, zeroed once, and kept from file to file */

    /* Set by `open`. The decoder checks the sides before it calls `read`. */
    int64_t width, height;
    int bands;         /* of what PIXELS_STORED gives; preset to 3 */
    DType dtype;       /* likewise; preset to U8 */
    bool drops_bands;  /* a photo lacks some of them, other than alpha */
    bool drops_pages;  /* PIXELS_STORED lacks some that are no mere overviews */
    bool refuses_loss; /* Pillow doesn't read it, so it can be a photo only if nothing is lost */
    int orientation;   /* preset to 1 */
    bool is_always_turned; /* the orientation applies even without `apply_exif` */

    /* For `read`: what is wanted, in pixels of the stored image with its sides divided by `shrink`
     * and rounded up. */
    Rect region;
    int shrink;
    const char *warning; /* `read` may set it, for decoder_warning */
} CodecFile;

typedef struct {
    const char *name;
    bool (*matches)(Bytes encoded);
    bool (*open)(CodecFile *file, Error *error);
    /* Yields at least the region, valid until the codec's next call. It is called again for a file
     * only after a failure, or for a region that the last result doesn't cover. Outside
     * PIXELS_PHOTO the raster is PIXEL_BANDS, unless converting it to `bands` loses nothing. */
    bool (*read)(CodecFile *file, Raster *raster, Error *error);
    /* As the decoder's functions of these names; NULL in a codec without shortcuts. */
    size_t (*likely_shortcut_size)(const CodecFile *file);
    void (*take_shortcut)(CodecFile *file, const Shortcut *kept);
    Shortcut (*shortcut)(const CodecFile *file);
    /* Likewise NULL in a codec without excerpts. `region` is of the stored image. */
    bool (*has_excerpts)(const CodecFile *file);
    bool (*excerpt)(CodecFile *file, Rect region, JpegExcerpt *excerpt);
    int largest_shrink; /* a power of two; 0 where `shrink` must be 1 */
    size_t state_size;
    void (*free_state)(void *state); /* what the state owns; may be NULL */
} Codec;

extern const Codec JPEG_CODEC, PNG_CODEC, WEBP_CODEC, GIF_CODEC, BMP_CODEC, TIFF_CODEC, PNM_CODEC,
    NPY_CODEC, AVIF_CODEC, HEIC_CODEC;

enum { CODEC_COUNT = 10 };
extern const Codec *const CODECS[CODEC_COUNT];

/* The place in CODECS of the one that reads `encoded`, or -1. */
int codec_find(Bytes encoded);
/* Says what `encoded` is, which no codec reads, and returns false. */
bool codec_fail_unknown(Bytes encoded, Error *error);

/* `format` is as people write it: "JPEG". */
static inline bool codec_fail_truncated(const char *format, Error *error) {
    return FAIL(error, ERROR_DATA, "truncated %s: the file ends before the image; copy it again",
                format);
}

static inline bool codec_fail_damaged(const char *format, const char *cause, Error *error) {
    return FAIL(error, ERROR_DATA, "can't decode this %s: %s; replace or remove it", format, cause);
}

static inline Rect codec_whole_area(const CodecFile *file) {
    return (Rect){0, 0, (int)DIVIDE_UP(file->width, file->shrink),
                  (int)DIVIDE_UP(file->height, file->shrink)};
}

/* Whether samples are wanted as stored. A mask needs that only where a photo would lose some. */
static inline bool codec_wants_bands(const CodecFile *file) {
    PixelMode mode = file->settings->mode;
    return mode == PIXELS_STORED ||
           (mode == PIXELS_INDICES && (file->dtype != DTYPE_U8 || file->drops_bands));
}

/* Unset PIXEL_BANDS of the file's own type. */
static inline Raster codec_alloc_bands(const CodecFile *file, Rect area) {
    Image image = image_alloc_typed(file->arena, area.width, area.height, file->bands, file->dtype);
    return raster_of_bands(&image, area);
}
