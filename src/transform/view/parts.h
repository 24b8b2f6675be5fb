/* What operators work on: one view of a sample, with its image, its other pixels and its objects.
 */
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
