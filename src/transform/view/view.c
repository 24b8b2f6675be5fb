#include "transform/view/view.h"

#include <math.h>
#include <stdlib.h>

#include "base/bounds.h"
#include "transform/view/collage.h"
#include "transform/view/objects.h"

void view_clamp_boxes(View *view) {
    for (size_t i = 0; i < view->box_count; i++)
        view->boxes[i] = box_clamped(view->boxes[i], view_size(view));
}

bool view_settle(View *view, Error *error) {
    return canvas_settle(&view->image, error) && view_settle_layers(view, error);
}

bool view_settle_layers(View *view, Error *error) {
    bool ok = true;
    for (int i = 0; ok && i < view->layer_count; i++)
        ok = canvas_settle(&view->layers[i].canvas, error);
    return ok;
}

View view_branch(const View *view) {
    View branch = *view;
    branch.image.owns_source = false;
    if (view->layer_count)
        branch.layers = arena_alloc(view->image.arena, view->layer_count * sizeof(Layer));
    for (int i = 0; i < view->layer_count; i++) {
        branch.layers[i] = view->layers[i];
        branch.layers[i].canvas.owns_source = false;
    }
    return branch;
}

static const float *plain_fill(const Layer *layer, const Border *border) {
    const RoleTraits *traits = field_traits(layer->field);
    return traits->is_categorical ? &border->mask : traits->is_photo ? border->bands : NULL;
}

static Filter filter_for(const Layer *layer, Filter filter) {
    return field_traits(layer->field)->is_categorical ? FILTER_NEAREST : filter;
}

/* `frame` in the layer's own pixels. */
static bool scale_up(const Layer *layer, Rect *frame, Error *error) {
    int scale = layer->field->scale;
    double reach =
        MAX(abs(frame->left), abs(frame->top)) + (double)MAX(frame->width, frame->height);
    if (scale > 1 && reach * scale > LIMIT_IMAGE_PIXELS)
        return canvas_fail_too_large((double)frame->width * scale, (double)frame->height * scale,
                                     error);
    *frame = (Rect){frame->left * scale, frame->top * scale, frame->width * scale,
                    frame->height * scale};
    return true;
}

bool view_pad(View *view, Rect frame, const Border *border, Error *error) {
    view_move_objects(view, &(Move){MOVE_FRAME,
                                    view_size(view),
                                    {frame.width, frame.height},
                                    .origin = {frame.left, frame.top}});
    Padding padding = {.mode = border->mode, .plain_fill = border->bands};
    memcpy(padding.fill, border->image, sizeof padding.fill);
    if (!canvas_frame(&view->image, frame, padding, error))
        return false;
    for (int i = 0; i < view->layer_count; i++) {
        Layer *layer = &view->layers[i];
        Rect own = frame;
        padding.plain_fill = plain_fill(layer, border);
        if (!scale_up(layer, &own, error) || !canvas_frame(&layer->canvas, own, padding, error))
            return false;
    }
    view->x.origin += view->x.step * frame.left;
    view->y.origin += view->y.step * frame.top;
    return true;
}

/* Where the first `length` places of the canvas lie in the decoded image. */
static void find_span(AxisMap axis, int length, int *start, int *span) {
    const double farthest = LIMIT_IMAGE_PIXELS;
    double end = axis.origin + axis.step * length;
    double low = MIN(axis.origin, end), high = MAX(axis.origin, end);
    *start = (int)lrint(CLAMP(low, -farthest, farthest));
    *span = (int)lrint(CLAMP(high, -farthest, farthest)) - *start;
    *span = MAX(*span, 1);
}

bool view_crop(View *view, Rect frame, const Border *border, Error *error) {
    if (!view_pad(view, frame, border, error))
        return false;
    view->last_top = MAX(frame.top, 0);
    view->last_left = MAX(frame.left, 0);
    if (!view->is_cropped) {
        Rect *crop = &view->first_crop;
        find_span(view->x, frame.width, &crop->left, &crop->width);
        find_span(view->y, frame.height, &crop->top, &crop->height);
        if (view->is_transposed)
            *crop = (Rect){crop->top, crop->left, crop->height, crop->width};
        view->is_cropped = true;
    }
    return true;
}

bool view_resize(View *view, double width, double height, Filter filter, Error *error) {
    if (MAX(width, height) > LIMIT_IMAGE_PIXELS)
        return canvas_fail_too_large(width, height, error);
    int new_width = MAX((int)width, 1), new_height = MAX((int)height, 1);
    double scale_x = (double)new_width / view->image.width;
    double scale_y = (double)new_height / view->image.height;
    view->x.step /= scale_x;
    view->y.step /= scale_y;
    view_move_objects(view, &(Move){MOVE_RESIZE, view_size(view), .to = {new_width, new_height}});
    for (int i = 0; i < view->layer_count; i++) {
        Layer *layer = &view->layers[i];
        Rect own = {0, 0, new_width, new_height};
        if (!scale_up(layer, &own, error) ||
            !canvas_resize(&layer->canvas, own.width, own.height, filter_for(layer, filter), error))
            return false;
    }
    return canvas_resize(&view->image, new_width, new_height, filter, error);
}

static AxisMap mirrored(AxisMap axis, int length) {
    return (AxisMap){axis.origin + axis.step * length, -axis.step};
}

void view_flip_x(View *view) {
    view->image.flip_x ^= true;
    for (int i = 0; i < view->layer_count; i++)
        view->layers[i].canvas.flip_x ^= true;
    view->x = mirrored(view->x, view->image.width);
    view_move_objects(view, &(Move){MOVE_FLIP_X, view_size(view), .to = view_size(view)});
}

void view_flip_y(View *view) {
    view->image.flip_y ^= true;
    for (int i = 0; i < view->layer_count; i++)
        view->layers[i].canvas.flip_y ^= true;
    view->y = mirrored(view->y, view->image.height);
    view_move_objects(view, &(Move){MOVE_FLIP_Y, view_size(view), .to = view_size(view)});
}

bool view_transpose(View *view, Error *error) {
    AxisMap x = view->x;
    view->x = view->y;
    view->y = x;
    view->is_transposed ^= true;
    Size size = view_size(view);
    view_move_objects(view, &(Move){MOVE_TRANSPOSE, size, .to = {size.height, size.width}});
    bool ok = canvas_transpose(&view->image, error);
    for (int i = 0; ok && i < view->layer_count; i++)
        ok = canvas_transpose(&view->layers[i].canvas, error);
    return ok;
}

static bool warp_layer(Layer *layer, Warp warp, Rect size, const Border *border, Error *error) {
    warp.filter = filter_for(layer, warp.filter);
    warp.plain_fill = plain_fill(layer, border);
    warp.matrix[2] *= layer->field->scale;
    warp.matrix[5] *= layer->field->scale;
    warp.matrix[6] /= layer->field->scale;
    warp.matrix[7] /= layer->field->scale;
    return scale_up(layer, &size, error) &&
           canvas_warp(&layer->canvas, &warp, (Size){size.width, size.height}, error);
}

bool view_warp(View *view, const Projection *projection, Filter filter, const Border *border,
               Error *error) {
    Move move = move_of_projection(projection, view_size(view));
    view_move_objects(view, &move);
    Warp warp = {.filter = filter, .plain_fill = border->bands};
    memcpy(warp.matrix, projection->matrix, sizeof warp.matrix);
    memcpy(warp.fill, border->image, sizeof warp.fill);
    Rect size = {0, 0, move.to.width, move.to.height};
    view->has_no_original = true;
    bool ok = canvas_warp(&view->image, &warp, move.to, error);
    for (int i = 0; ok && i < view->layer_count; i++)
        ok = warp_layer(&view->layers[i], warp, size, border, error);
    return ok;
}

/* Of the layer of that number, or of the image for -1. */
static Canvas paste_canvases(const Pasting *pasting, int number) {
    const View *first = &pasting->parts->view;
    const Layer *layer = number < 0 ? NULL : &first->layers[number];
    const Border *border = pasting->border;
    int scale = layer ? layer->field->scale : 1;
    Sheet sheet = {{pasting->size.width * scale, pasting->size.height * scale},
                   {.plain_fill = layer ? plain_fill(layer, border) : border->bands},
                   arena_alloc(first->image.arena, pasting->count * sizeof(CollagePiece)),
                   pasting->count,
                   pasting->resizes_once};
    memcpy(sheet.blank.fill, border->image, sizeof sheet.blank.fill);
    for (int i = 0; i < pasting->count; i++) {
        const Pasted *part = &pasting->parts[i];
        sheet.tiles[i] = (CollagePiece){layer ? part->view.layers[number].canvas : part->view.image,
                                        part->left * scale, part->top * scale};
    }
    return canvas_of_sheet(&sheet);
}

bool view_paste(View *view, const Pasting *pasting, Error *error) {
    const Pasted *first = pasting->parts;
    *view = first->view;
    for (int i = 0; i < view->layer_count; i++) {
        Rect whole = {0, 0, pasting->size.width, pasting->size.height};
        if (!scale_up(&view->layers[i], &whole, error))
            return false;
        view->layers[i].canvas = paste_canvases(pasting, i);
    }
    view->image = paste_canvases(pasting, -1);
    view->x.origin -= view->x.step * first->left;
    view->y.origin -= view->y.step * first->top;
    view->has_no_original |= pasting->count > 1;
    view->box_count = 0;
    for (const Pasted *part = first; part < first + pasting->count; part++)
        view_add_objects(view, &part->view, part->left, part->top);
    return true;
}
