/* Operators that crop, pad and flip: whole pixels move, and none is computed. */
#include <limits.h>

#include "transform/operators/builtin.h"

static const ParameterType TYPE_PADDING = {
    "a whole number, (sides, top and bottom) or (left, top, right, bottom)", read_numbers,
    .counts = COUNT_ONE | COUNT_TWO | COUNT_FOUR, .is_whole = true};

const ParameterType TYPE_PADDING_MODE = {"one of", read_choice,
                                         .choices =
                                             (const Choice[]){{"constant", PAD_CONSTANT, NO_CODE},
                                                              {"edge", PAD_EDGE, NO_CODE},
                                                              {"reflect", PAD_REFLECT, NO_CODE},
                                                              {"symmetric", PAD_SYMMETRIC, NO_CODE},
                                                              {0}}};

typedef struct {
    int left, top, right, bottom;
} Margins;

/* The arguments of all that crop or pad; each takes some. */
typedef struct {
    Step step;
    Size size;
    Numbers padding;
    bool pad_if_needed;
    Fill fill;
    PadMode padding_mode;
    Range side_range;
    Margins margins;
    Border border;
} CropStep;

#define FRAMING_FILL FIELD(CropStep, fill), &TYPE_FILL, "0"
#define FRAMING_MODE FIELD(CropStep, padding_mode), &TYPE_PADDING_MODE, "'constant'"

bool plan_padding(const Step *step, const Planner *planner, const Chain *chain, PadMode mode,
                  const Fill *fill, Border *border, Error *error) {
    border->mode = mode;
    if (mode == PAD_CONSTANT)
        return planner_fill_border(planner, chain, step, fill, border, error);
    return !planner_find_field(planner, field_is_boxes) ||
           REFUSE(step, error, "can't repeat boxes in the padding; use padding_mode='constant'");
}

static bool prepare_border(Step *step, Planner *planner, Chain *chain, Error *error) {
    CropStep *self = (CropStep *)step;
    const double *sides = self->padding.at;
    int count = self->padding.count;
    if (count > 0)
        self->margins = (Margins){(int)sides[0], (int)sides[1 % count], (int)sides[2 % count],
                                  (int)sides[3 % count]};
    return plan_padding(step, planner, chain, self->padding_mode, &self->fill, &self->border,
                        error);
}

static Rect padded(int width, int height, Margins margins) {
    return (Rect){-margins.left, -margins.top, width + margins.left + margins.right,
                  height + margins.top + margins.bottom};
}

static bool prepare_center_crop(Step *step, Planner *planner, Chain *chain, Error *error) {
    CropStep *self = (CropStep *)step;
    const Shape *shape = &chain->shape;
    for (int channel = 0; channel < 3; channel++) { /* the pixel whose value is nearest to 0 */
        double zero = rint(-shape->bias[channel] / shape->scale[channel]);
        self->border.image[channel] = (uint8_t)fmin(fmax(zero, 0), 255);
    }
    chain->shape.size = self->size;
    return !shape->is_plain ||
           planner_fill_border(planner, chain, step, &self->fill, &self->border, error);
}

static bool apply_center_crop(const Step *step, View *view, Random *random, Error *error) {
    (void)random;
    const CropStep *self = (const CropStep *)step;
    Rect frame = {centered(view->image.width, self->size.width),
                  centered(view->image.height, self->size.height), self->size.width,
                  self->size.height};
    return view_crop(view, frame, &self->border, error);
}

/* Where a random crop may lie, or false if there is no room for it. */
static bool find_room(const CropStep *self, int width, int height, Rect *room) {
    *room = padded(width, height, self->margins);
    int across = MAX(self->size.width - room->width, 0);
    int down = MAX(self->size.height - room->height, 0);
    *room = (Rect){room->left - across, room->top - down, room->width + 2 * across,
                   room->height + 2 * down};
    return self->pad_if_needed || (across == 0 && down == 0);
}

#define NO_ROOM "%dx%d pixels don't fit in an image of %dx%d; resize it, or pass pad_if_needed=True"

static bool prepare_random_crop(Step *step, Planner *planner, Chain *chain, Error *error) {
    const CropStep *self = (const CropStep *)step;
    bool may_pad = self->padding.count > 0 || self->pad_if_needed;
    if (may_pad && !prepare_border(step, planner, chain, error))
        return false;
    Margins margins = self->margins;
    if (margins.left || margins.top || margins.right || margins.bottom)
        planner->pixel_work = planner->pixel_work ?: "the padding of RandomCrop";
    Size known = chain->shape.size;
    Rect room;
    if (known.width > 0 && !find_room(self, known.width, known.height, &room))
        return REFUSE(step, error, NO_ROOM, self->size.width, self->size.height, known.width,
                      known.height);
    chain->shape.size = self->size;
    return true;
}

static bool apply_random_crop(const Step *step, View *view, Random *random, Error *error) {
    const CropStep *self = (const CropStep *)step;
    int width = view->image.width, height = view->image.height;
    Rect room, frame = {.width = self->size.width, .height = self->size.height};
    if (!find_room(self, width, height, &room))
        return FAIL(error, ERROR_DATA, "RandomCrop: " NO_ROOM, frame.width, frame.height, width,
                    height);
    frame.top = room.top + draw_up_to(random, room.height - frame.height);
    frame.left = room.left + draw_up_to(random, room.width - frame.width);
    bool ok = view_crop(view, frame, &self->border, error);
    view->last_top = frame.top - room.top;
    view->last_left = frame.left - room.left;
    return ok;
}

static bool prepare_pad(Step *step, Planner *planner, Chain *chain, Error *error) {
    if (!prepare_border(step, planner, chain, error))
        return false;
    Size *size = &chain->shape.size;
    if (size->width == 0)
        return true;
    Rect frame = padded(size->width, size->height, ((const CropStep *)step)->margins);
    *size = (Size){frame.width, frame.height};
    return MIN(frame.width, frame.height) > 0 ||
           REFUSE(step, error, "the negative padding leaves nothing of the image");
}

/* Negative margins are cut off first, so that no mirror shows them. */
static bool apply_pad(const Step *step, View *view, Random *random, Error *error) {
    (void)random;
    const CropStep *self = (const CropStep *)step;
    Margins all = self->margins;
    Margins cut = {MIN(all.left, 0), MIN(all.top, 0), MIN(all.right, 0), MIN(all.bottom, 0)};
    Margins added = {MAX(all.left, 0), MAX(all.top, 0), MAX(all.right, 0), MAX(all.bottom, 0)};
    Rect kept = padded(view->image.width, view->image.height, cut);
    if (kept.width < 1 || kept.height < 1)
        return FAIL(error, ERROR_DATA, "Pad leaves nothing of its %dx%d pixels; cut off fewer",
                    view->image.width, view->image.height);
    return view_pad(view, kept, &self->border, error) &&
           view_pad(view, padded(kept.width, kept.height, added), &self->border, error);
}

static bool prepare_zoom_out(Step *step, Planner *planner, Chain *chain, Error *error) {
    chain->shape.size = (Size){0};
    return prepare_border(step, planner, chain, error);
}

static bool apply_zoom_out(const Step *step, View *view, Random *random, Error *error) {
    const CropStep *self = (const CropStep *)step;
    int width = view->image.width, height = view->image.height;
    double zoom = draw_from(random, self->side_range);
    Rect frame = {.width = (int)fmin(width * zoom, INT_MAX / 2),
                  .height = (int)fmin(height * zoom, INT_MAX / 2)};
    frame.left = -(int)((frame.width - width) * random_unit(random));
    frame.top = -(int)((frame.height - height) * random_unit(random));
    return view_pad(view, frame, &self->border, error);
}

bool prepare_mirror(Step *step, Planner *planner, Chain *chain, Error *error) {
    (void)chain;
    const FieldSpec *points = planner_find_field(planner, field_is_points);
    return !points || points->shape[0] == 1 || step->chance == 0 ||
           planner->request->sample->has_flip_order ||
           REFUSE(step, error,
                  "nothing tells which key points are left and right; give the data set one "
                  "flip_idx (in data.yaml, or in each COCO category), name the points as in "
                  "left_eye and right_eye, or leave the flip out");
}

static bool apply_flip_x(const Step *step, View *view, Random *random, Error *error) {
    (void)step, (void)random, (void)error;
    view_flip_x(view);
    return true;
}

static bool apply_flip_y(const Step *step, View *view, Random *random, Error *error) {
    (void)step, (void)random, (void)error;
    view_flip_y(view);
    return true;
}

static bool prepare_quarter_turns(Step *step, Planner *planner, Chain *chain, Error *error) {
    (void)planner, (void)error;
    Size *size = &chain->shape.size;
    if (step->chance > 0 && size->width != size->height)
        *size = (Size){0};
    return true;
}

/* Counter-clockwise. */
static bool apply_quarter_turns(const Step *step, View *view, Random *random, Error *error) {
    (void)step;
    int quarters = draw_up_to(random, 3);
    if (quarters % 2 && !view_transpose(view, error))
        return false;
    if (quarters == 1 || quarters == 2)
        view_flip_y(view);
    if (quarters >= 2)
        view_flip_x(view);
    return true;
}

const Operator CROP_OPERATORS[] = {
    {"CenterCrop", "Crops the middle, padding a smaller image with zeros.",
     (const Parameter[]){{FIELD(CropStep, size), &TYPE_SIZE, SIDE}, {0}}, sizeof(CropStep),
     prepare_center_crop, .apply = apply_center_crop, .traits = CROPS_OR_FLIPS},
    {"RandomCrop", "Crops at a random place, after any padding.",
     (const Parameter[]){
         {FIELD(CropStep, size), &TYPE_SIZE, SIDE},
         {FIELD(CropStep, padding), &TYPE_PADDING, "None", .min = 0, .max = LONGEST_SIDE},
         {FIELD(CropStep, pad_if_needed), &TYPE_BOOL, "False"},
         {FRAMING_FILL},
         {FRAMING_MODE},
         {0},
     },
     sizeof(CropStep), prepare_random_crop, .apply = apply_random_crop, .traits = CROPS_OR_FLIPS},
    {"Pad", "Adds margins; negative ones crop.",
     (const Parameter[]){
         {FIELD(CropStep, padding), &TYPE_PADDING, .min = -LONGEST_SIDE, .max = LONGEST_SIDE},
         {FRAMING_FILL},
         {FRAMING_MODE},
         {0},
     },
     sizeof(CropStep), prepare_pad, .apply = apply_pad},
    {"RandomZoomOut", "Places the image at random on a larger canvas.",
     (const Parameter[]){
         {FRAMING_FILL},
         {FIELD(CropStep, side_range), &TYPE_RANGE, "(1.0, 4.0)", .min = 1, .max = INFINITY},
         {CHANCE("0.5")},
         {0},
     },
     sizeof(CropStep), prepare_zoom_out, .apply = apply_zoom_out},
    {"RandomHorizontalFlip", "Swaps left and right.", (const Parameter[]){{CHANCE("0.5")}, {0}},
     .prepare = prepare_mirror, .apply = apply_flip_x, .traits = CROPS_OR_FLIPS | KEEPS_VALUES},
    {"RandomVerticalFlip", "Swaps top and bottom.", (const Parameter[]){{CHANCE("0.5")}, {0}},
     .prepare = prepare_mirror, .apply = apply_flip_y, .traits = CROPS_OR_FLIPS | KEEPS_VALUES},
    {"RandomRotate90", "Turns the image by 0, 1, 2 or 3 quarters, each as likely.",
     (const Parameter[]){{CHANCE("1.0")}, {0}}, .prepare = prepare_quarter_turns,
     .apply = apply_quarter_turns, .traits = KEEPS_VALUES},
    {0},
};
