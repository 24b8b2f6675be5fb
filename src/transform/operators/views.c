/* Operators that make several images of one. What follows them applies to each. */
#include "transform/operators/builtin.h"

static bool start_views(const Step *step, int count, const Planner *planner, Chain *chain,
                        Error *error) {
    if (chain->is_nested)
        return REFUSE(step, error, "views can be made only once, and not inside a random operator");
    if (count > LIMIT_VIEWS)
        return REFUSE(step, error, "takes at most %d views", LIMIT_VIEWS);
    chain->views = planner_branch(planner, chain, count);
    chain->view_count = count;
    return true;
}

typedef struct {
    Step step;
    const Value *transforms;
} Views;

static bool prepare_views(Step *step, Planner *planner, Chain *chain, Error *error) {
    const Value *transforms = ((const Views *)step)->transforms;
    if (!start_views(step, transforms->count, planner, chain, error))
        return false;
    for (int i = 0; i < transforms->count; i++)
        if (!planner_add(planner, &transforms->items[i], &chain->views[i], error))
            return false;
    return true;
}

typedef enum { TOP_LEFT, TOP_RIGHT, BOTTOM_LEFT, BOTTOM_RIGHT, MIDDLE, SPOT_COUNT } Spot;

/* The arguments of FiveCrop and TenCrop. Each view gets a copy, with its own spot. */
typedef struct {
    Step step;
    Size size;
    bool vertical_flip;
    Spot spot;
    bool is_flipped;
} SpotCrop;

static bool add_spot_crops(SpotCrop *self, int count, Planner *planner, Chain *chain,
                           Error *error) {
    if (!start_views(&self->step, count, planner, chain, error))
        return false;
    for (int i = 0; i < count; i++) {
        SpotCrop *crop = arena_alloc(planner->arena, sizeof *crop);
        *crop = *self;
        crop->spot = (Spot)(i % SPOT_COUNT);
        crop->is_flipped = i >= SPOT_COUNT;
        chain->views[i].shape.size = self->size;
        if (!planner_append(planner, &crop->step, &chain->views[i], error))
            return false;
    }
    self->step.chance = 0; /* drops the step, since its copies do the work */
    return true;
}

static bool prepare_five_crop(Step *step, Planner *planner, Chain *chain, Error *error) {
    return add_spot_crops((SpotCrop *)step, SPOT_COUNT, planner, chain, error);
}

static bool prepare_ten_crop(Step *step, Planner *planner, Chain *chain, Error *error) {
    return prepare_mirror(step, planner, chain, error) &&
           add_spot_crops((SpotCrop *)step, 2 * SPOT_COUNT, planner, chain, error);
}

static Rect place_crop(Spot spot, Size size, int width, int height) {
    if (spot == MIDDLE)
        return (Rect){centered(width, size.width), centered(height, size.height), size.width,
                      size.height};
    bool is_right = spot == TOP_RIGHT || spot == BOTTOM_RIGHT;
    bool is_bottom = spot == BOTTOM_LEFT || spot == BOTTOM_RIGHT;
    return (Rect){is_right ? width - size.width : 0, is_bottom ? height - size.height : 0,
                  size.width, size.height};
}

static bool apply_spot_crop(const Step *step, View *view, Random *random, Error *error) {
    (void)random;
    const SpotCrop *self = (const SpotCrop *)step;
    int width = view->image.width, height = view->image.height;
    if (self->size.width > width || self->size.height > height)
        return FAIL(
            error, ERROR_DATA,
            "%s: %dx%d pixels don't fit in an image of %dx%d; put a larger Resize before it",
            step->op->name, self->size.width, self->size.height, width, height);
    if (self->is_flipped && self->vertical_flip)
        view_flip_y(view);
    else if (self->is_flipped)
        view_flip_x(view);
    return view_crop(view, place_crop(self->spot, self->size, width, height), &(Border){0}, error);
}

const Operator VIEW_OPERATORS[] = {
    {"Views", "Makes an image with each of the transforms, from one decode.",
     (const Parameter[]){{FIELD(Views, transforms), &TYPE_TRANSFORMS}, {0}}, sizeof(Views),
     .prepare = prepare_views},
    {"FiveCrop", "Makes five views: top left, top right, bottom left, bottom right and middle.",
     (const Parameter[]){{FIELD(SpotCrop, size), &TYPE_SIZE, SIDE}, {0}}, sizeof(SpotCrop),
     prepare_five_crop, .apply = apply_spot_crop, .traits = CROPS_OR_FLIPS},
    {"TenCrop", "Makes FiveCrop's views of the image, then those of its mirror image.",
     (const Parameter[]){
         {FIELD(SpotCrop, size), &TYPE_SIZE, SIDE},
         {FIELD(SpotCrop, vertical_flip), &TYPE_BOOL, "False"},
         {0},
     },
     sizeof(SpotCrop), prepare_ten_crop, .apply = apply_spot_crop, .traits = CROPS_OR_FLIPS},
    {0},
};
