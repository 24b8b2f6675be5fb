/* One step of geometry, and what it does to boxes, key points and masks. Each goes as torchvision
 * v2 takes it. */
#pragma once

#include "base/objects.h"
#include "base/outline.h"
#include "transform/view/projection.h"

typedef enum {
    MOVE_FRAME, /* a crop, a pad or both */
    MOVE_RESIZE,
    MOVE_FLIP_X,
    MOVE_FLIP_Y,
    MOVE_TRANSPOSE,
    MOVE_WARP,
} MoveKind;

typedef struct {
    MoveKind kind;
    Size from, to;    /* of the image, before and after */
    Point origin;     /* of a frame or a warp: its top left corner, in what it shows */
    double matrix[8]; /* of a warp, as Projection's */
} Move;

static inline bool move_mirrors(const Move *move) {
    return move->kind == MOVE_FLIP_X || move->kind == MOVE_FLIP_Y || move->kind == MOVE_TRANSPOSE;
}

/* `from` is the image that `projection` was made for. */
Move move_of_projection(const Projection *projection, Size from);

float box_area(Box box);
Box box_clamped(Box box, Size image);
/* A frame or a warp also clamps it. */
Box move_box(const Move *move, Box box);
/* How much of its area that clamping takes, from 0 to 1. */
float move_cut_share(const Move *move, Box box);
/* Nothing is clamped. */
Point move_place(const Move *move, Point at);
/* One that is unlabelled becomes 0, 0, 0. One that is cut off moves on, with its visibility
 * negated. */
KeyPoint move_point(const Move *move, KeyPoint point);

static inline bool point_is_cut_off(KeyPoint point) {
    return point.visibility < 0;
}

/* By the nearest pixel; padding is 0. The bars change in place, or grow into the arena. */
void move_bars(const Move *move, Bars *bars, Arena *arena);
