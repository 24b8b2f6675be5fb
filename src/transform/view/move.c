#include "transform/view/move.h"

#include <math.h>

/* The box around the four corners of `box`. */
static Box warp_box(const double m[8], Box box) {
    Box around = {INFINITY, INFINITY, -INFINITY, -INFINITY, box.label};
    for (int corner = 0; corner < 4; corner++) {
        Point at = projection_reverse(
            m, (Point){corner & 1 ? box.x2 : box.x1, corner & 2 ? box.y2 : box.y1});
        float x = (float)at.x, y = (float)at.y;
        around = (Box){fminf(around.x1, x), fminf(around.y1, y), fmaxf(around.x2, x),
                       fmaxf(around.y2, y), box.label};
    }
    return around;
}

Move move_of_projection(const Projection *projection, Size from) {
    Move move = {MOVE_WARP, from, .to = from};
    memcpy(move.matrix, projection->matrix, sizeof move.matrix);
    /* On a grown canvas torchvision counts boxes from the warped image's own corner. */
    if (projection->width) {
        Box whole = warp_box(move.matrix, (Box){.x2 = (float)from.width, .y2 = (float)from.height});
        move.origin = (Point){whole.x1, whole.y1};
        move.to = (Size){projection->width, projection->height};
    }
    return move;
}

Box box_clamped(Box box, Size image) {
    float width = (float)image.width, height = (float)image.height;
    return (Box){CLAMP(box.x1, 0, width), CLAMP(box.y1, 0, height), CLAMP(box.x2, 0, width),
                 CLAMP(box.y2, 0, height), box.label};
}

static Box framed_box(const Move *move, Box box) {
    if (move->kind == MOVE_WARP)
        box = warp_box(move->matrix, box);
    float left = (float)move->origin.x, top = (float)move->origin.y;
    return (Box){box.x1 - left, box.y1 - top, box.x2 - left, box.y2 - top, box.label};
}

Box move_box(const Move *move, Box box) {
    float width = (float)move->from.width, height = (float)move->from.height;
    if (move->kind == MOVE_FLIP_X)
        return (Box){width - box.x2, box.y1, width - box.x1, box.y2, box.label};
    if (move->kind == MOVE_FLIP_Y)
        return (Box){box.x1, height - box.y2, box.x2, height - box.y1, box.label};
    if (move->kind == MOVE_TRANSPOSE)
        return (Box){box.y1, box.x1, box.y2, box.x2, box.label};
    if (move->kind == MOVE_RESIZE) {
        double x = (double)move->to.width / move->from.width;
        double y = (double)move->to.height / move->from.height;
        return (Box){(float)(box.x1 * x), (float)(box.y1 * y), (float)(box.x2 * x),
                     (float)(box.y2 * y), box.label};
    }
    return box_clamped(framed_box(move, box), move->to);
}

float box_area(Box box) {
    return (box.x2 - box.x1) * (box.y2 - box.y1);
}

float move_cut_share(const Move *move, Box box) {
    if (move->kind != MOVE_FRAME && move->kind != MOVE_WARP)
        return 0;
    box = framed_box(move, box);
    float share = 1 - box_area(box_clamped(box, move->to)) / box_area(box);
    return share > 0 ? MIN(share, 1) : 0;
}

/* A frame hides a point only at a side that it cuts: some lie just past the image from the start.
 */
static bool is_cut_off(const Move *move, float place, double origin, int from, int to) {
    bool warps = move->kind == MOVE_WARP;
    return (!(place >= 0) && (warps || origin > 0)) ||
           (place >= (float)to && (warps || origin + to < from));
}

Point move_place(const Move *move, Point at) {
    Size from = move->from, to = move->to;
    if (move->kind == MOVE_FLIP_X)
        return (Point){from.width - at.x, at.y};
    if (move->kind == MOVE_FLIP_Y)
        return (Point){at.x, from.height - at.y};
    if (move->kind == MOVE_TRANSPOSE)
        return (Point){at.y, at.x};
    if (move->kind == MOVE_RESIZE)
        return (Point){at.x * to.width / from.width, at.y * to.height / from.height};
    if (move->kind == MOVE_WARP)
        at = projection_reverse(move->matrix, at);
    return (Point){at.x - move->origin.x, at.y - move->origin.y};
}

KeyPoint move_point(const Move *move, KeyPoint point) {
    if (point.visibility == 0)
        return (KeyPoint){0};
    /* A flip takes it for a pixel's number, not for a place between pixels. */
    Point at = move_place(move, (Point){point.x + (double)(move->kind == MOVE_FLIP_X),
                                        point.y + (double)(move->kind == MOVE_FLIP_Y)});
    point = (KeyPoint){(float)at.x, (float)at.y, point.visibility};
    if ((move->kind == MOVE_FRAME || move->kind == MOVE_WARP) &&
        (is_cut_off(move, point.x, move->origin.x, move->from.width, move->to.width) ||
         is_cut_off(move, point.y, move->origin.y, move->from.height, move->to.height)))
        point.visibility = -fabsf(point.visibility);
    return point;
}
