/* An image together with the geometry that is still to be done to it: a crop, a resize, a second
 * crop and flips, in that order. Putting them off means that only the pixels which the result shows
 * are decoded and computed, and that the last of the work joins the final store. */
#pragma once

#include "codec/decoder.h"
#include "kernel/pad.h"
#include "kernel/resize.h"

/* Pixels that are made when they are read. It is the first member of what makes them, which
 * fills a `target` without gaps between rows. */
typedef struct Deferred {
    bool (*make)(const struct Deferred *self, Rect region, const Image *target, Error *error);
} Deferred;

typedef struct {
    int width, height, channels; /* of the result */
    bool is_plain; /* reads give F32, whatever the source has; otherwise gray or RGB bytes */
    Arena *arena;
    SimdLevel simd;

    /* Where the pixels come from; both are NULL once they are in `source`. */
    Decoder *decoder;
    const Deferred *deferred;
    Image source;
    bool owns_source; /* it may be changed in place */
    Rect region;      /* of the source */
    bool is_resized;
    Resize resize; /* of the region */
    bool flip_x, flip_y;
} Canvas;

Canvas canvas_of_decoder(Decoder *decoder, bool is_plain, SimdLevel simd, Arena *arena);
/* `image` is only read. */
Canvas canvas_of_image(const Image *image, SimdLevel simd, Arena *arena);

/* Its pixels are of the kind that `like` has. */
Canvas canvas_of_deferred(const Deferred *deferred, Size size, const Canvas *like);

/* Keeps `frame`. Whatever of it lies outside the canvas is padded, by the mode and fill of
 * `padding`. */
bool canvas_frame(Canvas *canvas, Rect frame, Padding padding, Error *error);
bool canvas_resize(Canvas *canvas, int width, int height, Filter filter, Error *error);
bool canvas_transpose(Canvas *canvas, Error *error);

/* Does the pending work. */
bool canvas_settle(Canvas *canvas, Error *error);
/* The same, and gives the pixels, which are read-only. */
bool canvas_read(Canvas *canvas, Image *pixels, Error *error);
/* The same, and makes the canvas show `target`, which the caller fills from `source`. They are the
 * same image where that is allowed. */
bool canvas_edit(Canvas *canvas, Image *source, Image *target, Error *error);
/* Makes the canvas show a new image, which the caller fills. Pixels read before stay valid. */
bool canvas_renew(Canvas *canvas, int width, int height, int channels, Image *target, Error *error);

/* For a canvas that nothing is read from: fails where any read would. */
bool canvas_check_source(const Canvas *canvas, Error *error);
/* Fails if so many pixels are past the limit. */
bool canvas_check_size(int width, int height, Error *error);
/* Says so, and returns false. */
bool canvas_fail_too_large(double width, double height, Error *error);
/* Does the pending work straight into `store`, whose flips it sets. */
bool canvas_store(const Canvas *canvas, Store *store, Error *error);
