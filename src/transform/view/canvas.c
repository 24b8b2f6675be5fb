#include "transform/view/canvas.h"

#include <math.h>

#include "base/bounds.h"
#include "codec/orientation.h"
#include "kernel/image_store.h"
#include "kernel/plain.h"

static Canvas whole_canvas(int width, int height, int channels, SimdLevel simd, Arena *arena) {
    return (Canvas){.width = width,
                    .height = height,
                    .channels = channels,
                    .arena = arena,
                    .simd = simd,
                    .region = {0, 0, width, height}};
}

Canvas canvas_of_decoder(Decoder *decoder, bool is_plain, SimdLevel simd, Arena *arena) {
    const ImageFacts *facts = decoder_facts(decoder);
    Canvas canvas = whole_canvas(facts->width, facts->height, facts->channels, simd, arena);
    canvas.decoder = decoder;
    canvas.is_plain = is_plain;
    return canvas;
}

Canvas canvas_of_image(const Image *image, SimdLevel simd, Arena *arena) {
    Canvas canvas = whole_canvas(image->width, image->height, image->channels, simd, arena);
    canvas.source = *image;
    canvas.is_plain = !image_is_photo(image);
    return canvas;
}

Canvas canvas_of_deferred(const Deferred *deferred, Size size, const Canvas *like) {
    Canvas canvas = whole_canvas(size.width, size.height, like->channels, like->simd, like->arena);
    canvas.deferred = deferred;
    canvas.is_plain = like->is_plain;
    canvas.owns_source = true;
    return canvas;
}

static void show(Canvas *canvas, const Image *image, bool is_owned) {
    bool is_plain = canvas->is_plain;
    *canvas = canvas_of_image(image, canvas->simd, canvas->arena);
    canvas->is_plain = is_plain;
    canvas->owns_source = is_owned;
}

bool canvas_fail_too_large(double width, double height, Error *error) {
    return FAIL(error, ERROR_DATA,
                "the transform would make it %.0fx%.0f pixels, which is too many; crop it, or give "
                "Resize a max_size",
                width, height);
}

bool canvas_check_size(int width, int height, Error *error) {
    return (uint64_t)width * height <= LIMIT_IMAGE_PIXELS ||
           canvas_fail_too_large(width, height, error);
}

bool canvas_renew(Canvas *canvas, int width, int height, int channels, Image *target,
                  Error *error) {
    if (!canvas_check_size(width, height, error))
        return false;
    *target = image_alloc_typed(canvas->arena, width, height, channels,
                                canvas->is_plain ? DTYPE_F32 : DTYPE_U8);
    show(canvas, target, true);
    return true;
}

/* `inner` is counted from the corner of `outer`. */
static Rect within(Rect outer, Rect inner) {
    return (Rect){outer.left + inner.left, outer.top + inner.top, inner.width, inner.height};
}

static bool read_source(const Canvas *canvas, Rect region, Image *pixels, Error *error) {
    if (canvas->decoder)
        return decoder_read(canvas->decoder, region, pixels, error);
    if (canvas->deferred) {
        Canvas made = *canvas;
        return canvas_renew(&made, region.width, region.height, made.channels, pixels, error) &&
               canvas->deferred->make(canvas->deferred, region, pixels, error);
    }
    *pixels = image_region(&canvas->source, region);
    return true;
}

bool canvas_check_source(const Canvas *canvas, Error *error) {
    Image pixel;
    return read_source(canvas, (Rect){0, 0, 1, 1}, &pixel, error);
}

static bool store_plain(const Canvas *canvas, const Store *store, Error *error) {
    const Resize *resize = canvas->is_resized ? &canvas->resize : NULL;
    Rect region = resize ? within(canvas->region, resize_source_region(resize)) : canvas->region;
    Image pixels;
    if (!read_source(canvas, region, &pixels, error))
        return false;
    if (resize)
        plain_resize_store(canvas->simd, resize, &pixels, store, canvas->arena);
    else
        plain_store(canvas->simd, &pixels, store, canvas->arena);
    return true;
}

static bool store_resized(const Canvas *canvas, const Store *store, Error *error) {
    const Resize *resize = &canvas->resize;
    Rect region = within(canvas->region, resize_source_region(resize));
    int room = MIN(resize->source_width / resize->width, resize->source_height / resize->height);
    ShrunkImage part = {.divisor = 1};
    bool may_shrink = canvas->decoder && resize->filter != FILTER_NEAREST;
    bool is_read = may_shrink ? decoder_read_shrunk(canvas->decoder, region, room, &part, error)
                              : read_source(canvas, region, &part.pixels, error);
    if (!is_read)
        return false;
    if (part.divisor == 1) {
        resize_store(canvas->simd, resize, &part.pixels, store, canvas->arena);
    } else {
        part.left -= canvas->region.left;
        part.top -= canvas->region.top;
        resize_store_shrunk(canvas->simd, resize, &part, store, canvas->arena);
    }
    return true;
}

bool canvas_store(const Canvas *canvas, Store *store, Error *error) {
    store->flip_x = canvas->flip_x;
    store->flip_y = canvas->flip_y;
    if (canvas->is_plain)
        return store_plain(canvas, store, error);
    if (canvas->is_resized)
        return store_resized(canvas, store, error);
    Image pixels;
    if (!read_source(canvas, canvas->region, &pixels, error))
        return false;
    image_store(canvas->simd, &pixels, store, canvas->arena);
    return true;
}

bool canvas_settle(Canvas *canvas, Error *error) {
    Image pixels;
    if (!canvas->is_resized && !canvas->flip_x && !canvas->flip_y) {
        if (!read_source(canvas, canvas->region, &pixels, error))
            return false;
        show(canvas, &pixels, canvas->owns_source);
        return true;
    }
    Canvas pending = *canvas;
    if (!canvas_renew(canvas, canvas->width, canvas->height, canvas->channels, &pixels, error))
        return false;
    Store store = store_into(&pixels);
    return canvas_store(&pending, &store, error);
}

bool canvas_read(Canvas *canvas, Image *pixels, Error *error) {
    if (!canvas_settle(canvas, error))
        return false;
    *pixels = canvas->source;
    if (canvas->is_plain && pixels->dtype != DTYPE_F32) {
        *pixels = plain_from(canvas->simd, pixels, canvas->arena);
        show(canvas, pixels, true);
    }
    return true;
}

/* The plain path doesn't round between its passes, so its resize may wait for the transposition. */
static bool transposes_sooner(const Canvas *canvas) {
    if (!canvas->is_plain || !canvas->is_resized)
        return false;
    DType dtype = canvas->decoder ? decoder_facts(canvas->decoder)->dtype : canvas->source.dtype;
    return (size_t)canvas->region.width * canvas->region.height * dtype_size(dtype) <=
           (size_t)canvas->width * canvas->height * sizeof(float);
}

/* Flips stay pending, each on the other axis. */
bool canvas_transpose(Canvas *canvas, Error *error) {
    const Canvas before = *canvas;
    bool resizes_later = transposes_sooner(canvas);
    canvas->flip_x = canvas->flip_y = false;
    canvas->is_resized &= !resizes_later;
    if (!canvas_settle(canvas, error))
        return false;
    Image transposed = orientation_apply(ORIENTATION_TRANSPOSED, &canvas->source, canvas->arena);
    show(canvas, &transposed, true);
    canvas->flip_x = before.flip_y;
    canvas->flip_y = before.flip_x;
    if (resizes_later) {
        Resize old = before.resize;
        Rect window = {old.window.top, old.window.left, old.window.height, old.window.width};
        canvas->resize = (Resize){old.source_height, old.source_width, old.height,
                                  old.width,         window,           .filter = old.filter};
        canvas->is_resized = true;
        canvas->width = window.width;
        canvas->height = window.height;
    }
    return true;
}

bool canvas_edit(Canvas *canvas, Image *source, Image *target, Error *error) {
    if (!canvas_read(canvas, source, error))
        return false;
    *target = *source;
    return canvas->owns_source ||
           canvas_renew(canvas, source->width, source->height, source->channels, target, error);
}

static void crop(Canvas *canvas, Rect kept) {
    if (canvas->flip_x)
        kept.left = canvas->width - kept.left - kept.width;
    if (canvas->flip_y)
        kept.top = canvas->height - kept.top - kept.height;
    Rect *shown = canvas->is_resized ? &canvas->resize.window : &canvas->region;
    *shown = within(*shown, kept);
    canvas->width = kept.width;
    canvas->height = kept.height;
}

/* The part of `frame` that is on the canvas, or else the nearest pixel. */
static Rect clip(const Canvas *canvas, Rect frame) {
    int left = CLAMP(frame.left, 0, canvas->width - 1);
    int top = CLAMP(frame.top, 0, canvas->height - 1);
    int right = CLAMP(frame.left + frame.width, left + 1, canvas->width);
    int bottom = CLAMP(frame.top + frame.height, top + 1, canvas->height);
    return (Rect){left, top, right - left, bottom - top};
}

bool canvas_frame(Canvas *canvas, Rect frame, Padding padding, Error *error) {
    Rect kept = clip(canvas, frame);
    if (memcmp(&kept, &frame, sizeof frame) == 0) {
        crop(canvas, frame);
        return true;
    }
    padding.left = -frame.left;
    padding.top = -frame.top;
    /* A mirror shows pixels from outside the frame. */
    if (padding.mode == PAD_CONSTANT || padding.mode == PAD_EDGE) {
        crop(canvas, kept);
        padding.left += kept.left;
        padding.top += kept.top;
    }
    Image source, target;
    if (!canvas_read(canvas, &source, error) ||
        !canvas_renew(canvas, frame.width, frame.height, source.channels, &target, error))
        return false;
    pad_image(&padding, &source, &target);
    return true;
}

bool canvas_resize(Canvas *canvas, int width, int height, Filter filter, Error *error) {
    if (width == canvas->width && height == canvas->height)
        return true;
    /* These filters break ties to one side, so a flip can't move behind them. */
    bool is_lopsided = filter == FILTER_NEAREST || filter == FILTER_BOX;
    bool must_settle = canvas->is_resized || (is_lopsided && (canvas->flip_x || canvas->flip_y));
    if (must_settle && !canvas_settle(canvas, error))
        return false;
    canvas->is_resized = true;
    canvas->resize = (Resize){canvas->width, canvas->height,        width,
                              height,        {0, 0, width, height}, .filter = filter};
    canvas->width = width;
    canvas->height = height;
    return true;
}
