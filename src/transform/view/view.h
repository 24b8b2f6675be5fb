/* The geometry of a view. It is drawn for the image, and these functions do the same to the other
 * pixels and to the objects. */
#pragma once

#include "transform/view/parts.h"

/* What shows where geometry reaches past the image. Zeroed, it is black. */
typedef struct {
    PadMode mode;
    uint8_t image[3];   /* for every photo */
    const float *bands; /* in its place, where they are plain; NULL is 0 */
    float mask;         /* for categorical pixels; any others get 0 */
} Border;

/* Does the pending work, so that the branches of `view` share it. */
bool view_settle(View *view, Error *error);
bool view_settle_layers(View *view, Error *error);
/* A view that changes apart from `view`, and only reads its pixels. It shares the objects. */
View view_branch(const View *view);

/* `frame` may reach outside. Only a crop can be the first crop; a pad is otherwise the same. */
bool view_crop(View *view, Rect frame, const Border *border, Error *error);
bool view_pad(View *view, Rect frame, const Border *border, Error *error);

/* The sides are cut to whole numbers, and are at least 1. */
bool view_resize(View *view, double width, double height, Filter filter, Error *error);

void view_flip_x(View *view);
void view_flip_y(View *view);
/* Exchanges rows and columns. */
bool view_transpose(View *view, Error *error);

bool view_warp(View *view, const Projection *projection, Filter filter, const Border *border,
               Error *error);

typedef struct {
    View view;
    int left, top;
} Pasted;

typedef struct {
    const Pasted *parts; /* of one run; later ones lie on top */
    int count;
    Size size;
    const Border *border; /* its mode doesn't count */
    bool resizes_once;    /* as in Sheet */
} Pasting;

/* Makes `view` a sheet with the parts and their objects on it, which nothing is decoded for yet.
 * The first part is the view as it was, but for a resize. */
bool view_paste(View *view, const Pasting *pasting, Error *error);

void view_clamp_boxes(View *view);
