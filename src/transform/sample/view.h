/* What operators work on: one sample's image, with the mask and boxes that move along with it. */
#pragma once

#include "transform/sample/canvas.h"
#include "transform/sample/projection.h"

/* Along one axis, a place on the canvas lies at origin + step * place in the decoded image. */
typedef struct {
    double origin, step;
} AxisMap;

typedef struct {
    Canvas image;
    Canvas *mask; /* or NULL */
    Box *boxes;
    size_t box_count;
    AxisMap x, y; /* warps aren't counted */
    bool is_cropped;
    Rect first_crop; /* in the decoded image; all of it until there is one */
} View;

/* What shows where geometry reaches past the image. Zeroed, it is black. */
typedef struct {
    PadMode mode;
    uint8_t image[3], mask[3];
} Border;

/* `frame` may reach outside. Only a crop can be the first crop; a pad is otherwise the same. */
bool view_crop(View *view, Rect frame, const Border *border, Error *error);
bool view_pad(View *view, Rect frame, const Border *border, Error *error);

/* The sides are cut to whole numbers, and are at least 1. */
bool view_resize(View *view, double width, double height, Filter filter, Error *error);

void view_flip_x(View *view);
void view_flip_y(View *view);

bool view_warp(View *view, const Projection *projection, Filter filter, const Border *border,
               Error *error);

void view_clamp_boxes(View *view);
