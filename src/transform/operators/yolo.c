/* The geometry of YOLO's recipes. */
#include "transform/operators/builtin.h"
#include "transform/partners.h"
#include "transform/view/objects.h"

/* Both steps start so. */
typedef struct {
    Step step;
    Fill fill;
    Filter interpolation;
    Border border;
} CanvasStep;

#define PLACING_FILL FIELD(CanvasStep, fill), &TYPE_FILL, "114"
#define PLACING_FILTER FIELD(CanvasStep, interpolation), &TYPE_INTERPOLATION, "'opencv_bilinear'"

/* A gray is no class, so only a dict's entry fills masks. */
static bool prepare_placing(CanvasStep *self, const Planner *planner, const Chain *chain,
                            Error *error) {
    if (!self->fill.is_by_type)
        self->fill.mask.count = 0;
    self->border.mask = (float)ROLES[ROLE_MASK].padding;
    return planner_fill_border(planner, chain, &self->step, &self->fill, &self->border, error);
}

static double scale_side(double length, double from, double to, bool rounds_up) {
    return rounds_up ? ceil(length * to / from) : rint(length * (to / from));
}

typedef struct {
    CanvasStep placing;
    Size size;
    bool scaleup, center, round_up;
    int stride;
} LetterBox;

static bool prepare_letter_box(Step *step, Planner *planner, Chain *chain, Error *error) {
    LetterBox *self = (LetterBox *)step;
    chain->shape.size = self->stride ? (Size){0} : self->size;
    return prepare_placing(&self->placing, planner, chain, error);
}

static int padding_for(const LetterBox *self, int length, int wanted) {
    return self->stride ? (wanted - length) % self->stride : wanted - length;
}

static bool apply_letter_box(const Step *step, View *view, Random *random, Error *error) {
    (void)random;
    const LetterBox *self = (const LetterBox *)step;
    double width = view->image.width, height = view->image.height;
    bool fills_width = self->size.width * height <= self->size.height * width;
    double from = fills_width ? width : height;
    double to = fills_width ? self->size.width : self->size.height;
    to = self->scaleup ? to : fmin(to, from);
    if (!view_resize(view, scale_side(width, from, to, self->round_up),
                     scale_side(height, from, to, self->round_up), self->placing.interpolation,
                     error))
        return false;
    int across = padding_for(self, view->image.width, self->size.width);
    int down = padding_for(self, view->image.height, self->size.height);
    Rect frame = {self->center ? -(across / 2) : 0, self->center ? -(down / 2) : 0,
                  view->image.width + across, view->image.height + down};
    return view_pad(view, frame, &self->placing.border, error);
}

enum { MOSAIC_TILES = 4 };

typedef struct {
    CanvasStep placing;
    int size;
    double p;
    bool resize_once;
    PartnerPlan partners;
} Mosaic;

static bool prepare_mosaic(Step *step, Planner *planner, Chain *chain, Error *error) {
    Mosaic *self = (Mosaic *)step;
    chain->shape.size = (Size){2 * self->size, 2 * self->size};
    return prepare_placing(&self->placing, planner, chain, error) &&
           (self->p == 0 ||
            partners_plan(step, MOSAIC_TILES - 1, planner, chain, &self->partners, error));
}

static bool fit_long_side(const Mosaic *self, View *view, Error *error) {
    double width = view->image.width, height = view->image.height, longest = fmax(width, height);
    return view_resize(view, scale_side(width, longest, self->size, true),
                       scale_side(height, longest, self->size, true), self->placing.interpolation,
                       error);
}

static bool gather_tiles(const Mosaic *self, Random *random, Pasted *tiles, Error *error) {
    int x = (int)random_uniform(random, 0.5 * self->size, 1.5 * self->size);
    int y = (int)random_uniform(random, 0.5 * self->size, 1.5 * self->size);
    for (int i = 0; i < MOSAIC_TILES; i++) {
        View *view = &tiles[i].view;
        if ((i > 0 && !partners_take(&self->partners, &tiles[0].view, random, view, error)) ||
            !fit_long_side(self, view, error))
            return false;
        tiles[i].left = i % 2 ? x : x - view->image.width;
        tiles[i].top = i / 2 ? y : y - view->image.height;
    }
    return true;
}

static bool center_tile(const Mosaic *self, Pasted *tile, Error *error) {
    if (!fit_long_side(self, &tile->view, error))
        return false;
    tile->left = (2 * self->size - tile->view.image.width) / 2;
    tile->top = (2 * self->size - tile->view.image.height) / 2;
    return true;
}

/* What is left of a box then counts as all of it. */
static void drop_empty_boxes(View *view) {
    size_t kept = 0;
    for (size_t i = 0; i < view->box_count; i++) {
        Box box = view->boxes[i];
        view_object(view, i)->share_lost = 0;
        if (box.x2 > box.x1 && box.y2 > box.y1)
            view->boxes[kept++] = box;
    }
    view->box_count = kept;
}

static bool apply_mosaic(const Step *step, View *view, Random *random, Error *error) {
    const Mosaic *self = (const Mosaic *)step;
    Pasted tiles[MOSAIC_TILES] = {{.view = *view}};
    bool fires = draw_chance(random, self->p);
    if (!(fires ? gather_tiles(self, random, tiles, error) : center_tile(self, tiles, error)))
        return false;
    Pasting pasting = {tiles,
                       fires ? MOSAIC_TILES : 1,
                       {2 * self->size, 2 * self->size},
                       &self->placing.border,
                       self->resize_once};
    if (!view_paste(view, &pasting, error))
        return false;
    drop_empty_boxes(view);
    return true;
}

const Operator YOLO_OPERATORS[] = {
    {"LetterBox", "Scales to fit in the size, and pads to it, or only to a multiple of stride.",
     (const Parameter[]){
         {FIELD(LetterBox, size), &TYPE_SIZE, SIDE},
         {PLACING_FILL},
         {FIELD(LetterBox, scaleup), &TYPE_BOOL, "True"},
         {FIELD(LetterBox, stride), &TYPE_INTEGER, "None", SIDE},
         {FIELD(LetterBox, center), &TYPE_BOOL, "True"},
         {PLACING_FILTER},
         {FIELD(LetterBox, round_up), &TYPE_BOOL, "False"},
         {0},
     },
     sizeof(LetterBox), prepare_letter_box, .apply = apply_letter_box},
    {"Mosaic", "Lays the sample and three others, or else it alone, on a square of twice the size.",
     (const Parameter[]){
         {FIELD(Mosaic, size), &TYPE_INTEGER, SIDE},
         {FIELD(Mosaic, p), &TYPE_NUMBER, "1.0", FRACTION},
         {PLACING_FILL},
         {PLACING_FILTER},
         {FIELD(Mosaic, resize_once), &TYPE_BOOL, "False"},
         {0},
     },
     sizeof(Mosaic), prepare_mosaic, .apply = apply_mosaic},
    {0},
};
