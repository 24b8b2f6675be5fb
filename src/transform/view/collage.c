#include "transform/view/collage.h"

#include <math.h>

#include "base/bounds.h"
#include "kernel/taps.h"

typedef struct {
    Deferred deferred;
    Sheet sheet;
} Collage;

typedef struct {
    Deferred deferred;
    Canvas source;
    Warp warp;
} DeferredWarp;

/* The part of `region` that the tile covers. Its sides may be 0 or less. */
static Rect covered(const CollagePiece *tile, Rect region) {
    int left = MAX(tile->left, region.left), top = MAX(tile->top, region.top);
    int right = MIN(tile->left + tile->canvas.width, region.left + region.width);
    int bottom = MIN(tile->top + tile->canvas.height, region.top + region.height);
    return (Rect){left, top, right - left, bottom - top};
}

static bool is_empty(Rect rect) {
    return rect.width <= 0 || rect.height <= 0;
}

static bool read_part(Canvas canvas, Rect part, Image *pixels, Error *error) {
    return canvas_frame(&canvas, part, (Padding){0}, error) && canvas_read(&canvas, pixels, error);
}

static Image part_of(const Image *target, Rect region, Rect part) {
    return image_region(
        target, (Rect){part.left - region.left, part.top - region.top, part.width, part.height});
}

static bool paste(const CollagePiece *tile, Rect region, const Image *target, Error *error) {
    Rect shown = covered(tile, region);
    if (is_empty(shown))
        return canvas_check_source(&tile->canvas, error);
    Canvas canvas = tile->canvas;
    Rect part = {shown.left - tile->left, shown.top - tile->top, shown.width, shown.height};
    Image pixels, place = part_of(target, region, shown);
    if (canvas.is_resized && !canvas.is_plain) {
        Store store = store_into(&place);
        store.row_pitch = target->width;
        return canvas_frame(&canvas, part, (Padding){0}, error) &&
               canvas_store(&canvas, &store, error);
    }
    if (!read_part(canvas, part, &pixels, error))
        return false;
    pad_image(&(Padding){0}, &pixels, &place);
    return true;
}

/* Fills what none of the tiles from `first` on covers of `area`, which `target` shows. */
static void fill_gaps(const Sheet *sheet, int first, Rect area, const Image *target) {
    Rect hole = {0};
    while (is_empty(hole) && first < sheet->count)
        hole = covered(&sheet->tiles[first++], area);
    if (is_empty(hole)) {
        pad_image(&sheet->blank, &(Image){.channels = target->channels, .dtype = target->dtype},
                  target);
        return;
    }
    int right = hole.left + hole.width, bottom = hole.top + hole.height;
    const Rect around[] = {{area.left, area.top, area.width, hole.top - area.top},
                           {area.left, hole.top, hole.left - area.left, hole.height},
                           {right, hole.top, area.left + area.width - right, hole.height},
                           {area.left, bottom, area.width, area.top + area.height - bottom}};
    for (size_t i = 0; i < COUNT_OF(around); i++) {
        if (is_empty(around[i]))
            continue;
        Image part = part_of(target, area, around[i]);
        fill_gaps(sheet, first, around[i], &part);
    }
}

static bool make_collage(const Deferred *deferred, Rect region, const Image *target, Error *error) {
    const Sheet *sheet = &((const Collage *)deferred)->sheet;
    fill_gaps(sheet, 0, region, target);
    for (int i = 0; i < sheet->count; i++) {
        if (!paste(&sheet->tiles[i], region, target, error))
            return false;
    }
    return true;
}

Canvas canvas_of_sheet(const Sheet *sheet) {
    const Canvas *first = &sheet->tiles->canvas;
    Collage *collage = arena_alloc(first->arena, sizeof *collage);
    *collage = (Collage){{make_collage}, *sheet};
    return canvas_of_deferred(&collage->deferred, sheet->size, first);
}

static bool make_warp(const Deferred *deferred, Rect region, const Image *target, Error *error) {
    const DeferredWarp *self = (const DeferredWarp *)deferred;
    const Canvas *source = &self->source;
    Warp warp = self->warp;
    Rect needed = warp_source_region(&warp, region, (Size){source->width, source->height});
    warp.part = (WarpPart){warp.part.whole, region.left, region.top, needed.left, needed.top};
    Image pixels;
    if (!read_part(*source, needed, &pixels, error))
        return false;
    warp_image(source->simd, &warp, &pixels, target, source->arena);
    return true;
}

static bool is_upright(const Canvas *canvas) {
    return !canvas->flip_x && !canvas->flip_y;
}

/* The sheet that `canvas` shows, if `warp` can join the resizes of its tiles; or NULL. */
static const Sheet *sheet_to_zoom(const Canvas *canvas, const Warp *warp) {
    enum { MOST_SHRINKING = 64 };
    const double *m = warp->matrix;
    if (canvas->deferred->make != make_collage || canvas->is_resized || !is_upright(canvas) ||
        canvas->is_plain || warp->filter != FILTER_BILINEAR)
        return NULL;
    const Sheet *sheet = &((const Collage *)canvas->deferred)->sheet;
    bool fits = sheet->resizes_once && MIN(m[0], m[4]) > 0 && MAX(m[0], m[4]) <= MOST_SHRINKING &&
                m[1] == 0 && m[3] == 0 && m[6] == 0 && m[7] == 0 && isfinite(m[2] + m[5]) &&
                memcmp(warp->fill, sheet->blank.fill, canvas->channels) == 0;
    for (int i = 0; fits && i < sheet->count; i++) {
        const Canvas *tile = &sheet->tiles[i].canvas;
        Filter filter = tile->is_resized ? tile->resize.filter : FILTER_BILINEAR;
        fits = is_upright(tile) && filter != FILTER_NEAREST && filter != FILTER_BOX;
    }
    return fits ? sheet : NULL;
}

/* Of `size` pixels, those whose centres `map` takes to the `length` places from `start`. */
static Interval centres_within(AxisMap map, int start, int length, int size) {
    double begin = ceil((start - map.origin) / map.step - 0.5);
    double end = ceil((start + length - map.origin) / map.step - 0.5);
    return (Interval){(int)CLAMP(begin, 0, size), (int)CLAMP(end, 0, size)};
}

/* From the places of a zoomed tile to its source, where `zoom` leads to the sheet, `resized` from
 * the tile's resized pixels to the source, and those start at `corner` on the sheet. */
static AxisMap through_sheet(AxisMap zoom, int first, int corner, Axis resized) {
    double start = zoom.origin + zoom.step * first - corner + resized.start;
    return (AxisMap){resized.origin + resized.step * start, resized.step * zoom.step};
}

/* False where nothing of it is left. */
static bool zoom_tile(CollagePiece *tile, Rect region, const Warp *warp, Size size) {
    const double *m = warp->matrix;
    AxisMap across = {region.left + m[2], m[0]}, down = {region.top + m[5], m[4]};
    Rect shown = covered(tile, region);
    Interval x = centres_within(across, shown.left, shown.width, size.width);
    Interval y = centres_within(down, shown.top, shown.height, size.height);
    if (x.begin >= x.end || y.begin >= y.end)
        return false;
    Canvas *canvas = &tile->canvas;
    Resize *resize = &canvas->resize;
    if (!canvas->is_resized)
        *resize = (Resize){canvas->width, canvas->height, canvas->width, canvas->height,
                           .filter = FILTER_OPENCV_BILINEAR};
    resize->x = through_sheet(across, x.begin, tile->left, horizontal_axis(resize));
    resize->y = through_sheet(down, y.begin, tile->top, vertical_axis(resize));
    canvas->width = x.end - x.begin;
    canvas->height = y.end - y.begin;
    canvas->is_resized = true;
    resize->window = (Rect){0, 0, canvas->width, canvas->height};
    resize->width = (int)CLAMP(resize->source_width / resize->x.step, 1, LIMIT_IMAGE_PIXELS);
    resize->height = (int)CLAMP(resize->source_height / resize->y.step, 1, LIMIT_IMAGE_PIXELS);
    tile->left = x.begin;
    tile->top = y.begin;
    return true;
}

static Canvas zoom_sheet(const Canvas *canvas, Sheet sheet, const Warp *warp, Size size) {
    size_t bytes = sheet.count * sizeof(CollagePiece);
    sheet.tiles = memcpy(arena_alloc(canvas->arena, bytes), sheet.tiles, bytes);
    sheet.size = size;
    sheet.resizes_once = false; /* the rims of its tiles' pixels now reach past their sources */
    for (CollagePiece *tile = sheet.tiles; tile < sheet.tiles + sheet.count; tile++) {
        if (!zoom_tile(tile, canvas->region, warp, size))
            tile->left = size.width; /* it stays, so that a bad file is still found */
    }
    return canvas_of_sheet(&sheet);
}

static void defer_warp(Canvas *canvas, const Warp *warp, Size size) {
    const Sheet *sheet = sheet_to_zoom(canvas, warp);
    if (sheet) {
        *canvas = zoom_sheet(canvas, *sheet, warp, size);
        return;
    }
    DeferredWarp *self = arena_alloc(canvas->arena, sizeof *self);
    *self = (DeferredWarp){{make_warp}, *canvas, *warp};
    self->warp.part.whole = size;
    *canvas = canvas_of_deferred(&self->deferred, size, canvas);
}

bool canvas_warp(Canvas *canvas, const Warp *warp, Size size, Error *error) {
    if (canvas->deferred) {
        defer_warp(canvas, warp, size);
        return true;
    }
    Image source, target;
    if (!canvas_read(canvas, &source, error) ||
        !canvas_renew(canvas, size.width, size.height, source.channels, &target, error))
        return false;
    warp_image(canvas->simd, warp, &source, &target, canvas->arena);
    return true;
}
