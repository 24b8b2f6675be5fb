/* The objects in a view. Each carries its own history, so one view may hold those of several
 * samples. An object is dropped by taking its box out of `View.boxes`. */
#pragma once

#include "transform/view/parts.h"

/* The moves that an outline is still to go through, from the last to the first. */
typedef struct Trail {
    const Move *move;
    const struct Trail *before;
} Trail;

struct ViewObject {
    const Datum *data; /* its sample's fields, which hold its class and the like */
    size_t place;      /* among that sample's objects */
    Size image;        /* that sample's, as decoded */
    float area;        /* of its box as stored, in pixels */
    float share_lost;  /* of its box, to the edges of frames and warps */
    Bytes outline;
    const Trail *trail;
    KeyPoint *points; /* View.point_count of them, in the order that they were stored in */
    bool is_mirrored; /* so left and right are exchanged at the end */
};

/* Gives a view that has just its image the objects of `data`, if `spec` has any. It borrows `data`
 * until the view is stored. */
void view_take_objects(View *view, const SampleSpec *spec, const Datum *data);

/* Moves boxes, key points and masks, but no pixels. The functions of view.h call it. */
void view_move_objects(View *view, const Move *move);

/* Appends the objects that `other` still has, as if its image were pasted onto that of `view` with
 * its corner at `left` and `top`: what overhangs is cut, and no box is dropped. `other` has the
 * same arena and SampleSpec, and is not changed. */
void view_add_objects(View *view, const View *other, int left, int top);

/* After view_branch: gives the view objects of its own. */
void view_copy_objects(View *view);

static inline ViewObject *view_object(const View *view, size_t box) {
    return &view->objects[view->boxes[box].label];
}
