/* Turns an image file's bytes into Pillow's pixels, decoding no more than a region needs. The codec
 * is told by content. Errors are ERROR_DATA and give the cause alone: the caller names the file.
 * Whether an image is bad never depends on the region, but for damage inside those strips or tiles
 * of a TIFF file that PIXELS_STORED has no need of. */
#pragma once

#include "base/error.h"
#include "codec/image_facts.h"
#include "kernel/resize.h"

/* For one thread at a time. It keeps its buffers between images. */
typedef struct Decoder Decoder;

Decoder *decoder_create(const DecoderSettings *settings);
void decoder_destroy(Decoder *decoder);

/* Reads the header, ending the image before. `encoded` is borrowed until the next open, and is
 * followed by ARENA_SLACK readable bytes. `seek_entry` is this file's entry in the seek index, or
 * empty; a wrong one is ignored. */
bool decoder_open(Decoder *decoder, Bytes encoded, Bytes seek_entry, Error *error);
/* Serves borrowed pixels that are decoded already, as the mode asks. Reads may still fail for a
 * mask. */
void decoder_open_pixels(Decoder *decoder, const Image *pixels);
const ImageFacts *decoder_facts(const Decoder *decoder);

/* For the file that was just opened; 0 where it needs no shortcut or can have none. */
size_t decoder_likely_shortcut_size(const Decoder *decoder);
/* Where that size isn't 0, before any read: has the reads use `kept` and add to it. It must come
 * from the same bytes, which is not checked, and its parts are borrowed until the next open. NULL
 * starts a new one. */
void decoder_take_shortcut(Decoder *decoder, const Shortcut *kept);
/* After that: the shortcut as it is now, valid until the next read or open. It may be empty. */
Shortcut decoder_shortcut(const Decoder *decoder);

/* The pixels of `region`, which lies inside the image. They are read-only, and valid until the next
 * call. It may be called again with another region. */
bool decoder_read(Decoder *decoder, Rect region, Image *pixels, Error *error);
bool decoder_read_whole(Decoder *decoder, Image *pixels, Error *error);

/* As decoder_read, for a caller that will divide the region's sides by `room` or more. With
 * `allow_shrink` part of that may be done already; the pixels then cover a little more. */
bool decoder_read_shrunk(Decoder *decoder, Rect region, int room, ShrunkImage *shrunk,
                         Error *error);

typedef struct JpegExcerpt JpegExcerpt;

/* Whether the next function is worth trying on the open file. */
bool decoder_has_excerpts(const Decoder *decoder);
/* In place of decoder_read: finds and checks what decoding `region` elsewhere takes. After false it
 * can still be read. */
bool decoder_excerpt(Decoder *decoder, Rect region, JpegExcerpt *excerpt);

/* Damage that the reads of this image met and, like Pillow, decoded past; NULL for none. Unlike
 * errors, it depends on the regions read. */
const char *decoder_warning(const Decoder *decoder);

/* Adds up the nanoseconds spent in the calls above. */
uint64_t decoder_busy_time(const Decoder *decoder);

/* The codec that `encoded` looks like, or NULL. */
const char *codec_name_of(Bytes encoded);
