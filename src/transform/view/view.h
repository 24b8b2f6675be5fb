/* What operators work on: one view of a sample. Geometry is drawn for its image, and the
 * functions here do the same to its other pixels and to its objects. */
#pragma once

#include "base/sample.h"
#include "transform/view/canvas.h"
#include "transform/view/move.h"

/* A field of pixels beside the image. */
typedef struct {
    Canvas canvas;
    const FieldSpec *field;
} Layer;

typedef struct ViewObject ViewObject; /* see transform/view/objects.h */
typedef struct PlanRun PlanRun;

typedef struct {
    Canvas image;
    Layer *layers;
    int layer_count;
    Box *boxes; /* each one's `label` is its place among `objects` */
    size_t box_count;
    ViewObject *objects;
    int point_count;    /* of each of them */
    AxisMap x, y;       /* warps aren't counted */
    bool is_transposed; /* so `x` leads to the decoded image's rows, and `y` to its columns */
    Size bucket;        /* the sample's, under --buckets */
    bool is_cropped;
    Rect first_crop;         /* in the decoded image; all of it until there is one */
    int last_top, last_left; /* of the last crop, in the pixels that it was cut from, padding too */
    bool has_no_original;    /* after a warp, or with other samples in it */
    PlanRun *run;            /* for transform/partners.h */
} View;

/* What shows where geometry reaches past the image. Zeroed, it is black. */
typedef struct {
    PadMode mode;
    uint8_t image[3];   /* for every photo */
    const float *bands; /* in its place, where they are plain; NULL is 0 */
    float mask;         /* for categorical pixels; any others get 0 */
} Border;

static inline Size view_size(const View *view) {
    return (Size){view->image.width, view->image.height};
}

/* The image for 0, and then each layer up to `layer_count`: NULL where that is no photo. */
static inline Canvas *view_photo(View *view, int number) {
    if (number == 0)
        return &view->image;
    Layer *layer = &view->layers[number - 1];
    return field_traits(layer->field)->is_photo ? &layer->canvas : NULL;
}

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
