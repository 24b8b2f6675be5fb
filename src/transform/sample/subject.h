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
} Subject;

/* What shows where geometry reaches past the image. Zeroed, it is black. */
typedef struct {
    PadMode mode;
    uint8_t image[3], mask[3];
} Border;

/* `frame` may reach outside. Only a crop can be the first crop; a pad is otherwise the same. */
bool subject_crop(Subject *subject, Rect frame, const Border *border, Error *error);
bool subject_pad(Subject *subject, Rect frame, const Border *border, Error *error);

/* The sides are cut to whole numbers, and are at least 1. */
bool subject_resize(Subject *subject, double width, double height, Filter filter, Error *error);

void subject_flip_x(Subject *subject);
void subject_flip_y(Subject *subject);

bool subject_warp(Subject *subject, const Projection *projection, Filter filter,
                  const Border *border, Error *error);

void subject_clamp_boxes(Subject *subject);
