/* Rotation, affine and perspective warps. */
#include "transform/operators/builtin.h"

/* The arguments of all three; each takes some. */
typedef struct {
    Step step;
    Numbers degrees, translate, scale, shear, center;
    double distortion_scale;
    bool expand;
    Filter interpolation;
    Fill fill;
    Border border;
} Warping;

static const ParameterType TYPE_SHEAR = {"a number, a pair for x, or four for x and y",
                                         read_numbers,
                                         .counts = COUNT_ONE | COUNT_TWO | COUNT_FOUR};

/* The `pair`th range of `angles`. One number stands for that much to either side. */
static Range angle_range(Numbers angles, int pair) {
    if (angles.count == 1 && pair == 0)
        return (Range){-angles.at[0], angles.at[0]};
    return 2 * pair + 1 < angles.count ? (Range){angles.at[2 * pair], angles.at[2 * pair + 1]}
                                       : (Range){0, 0};
}

static bool prepare_warp(Step *step, Planner *planner, Chain *chain, Error *error) {
    Warping *self = (Warping *)step;
    const Range ranges[] = {angle_range(self->degrees, 0), angle_range(self->shear, 0),
                            angle_range(self->shear, 1), angle_range(self->scale, 0)};
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (ranges[i].low > ranges[i].high)
            return REFUSE(step, error, "one angle must not be negative, and a pair is (low, high)");
    if (self->expand)
        chain->shape.size = (Size){0};
    return planner_fill_border(planner, chain, step, &self->fill, &self->border, error);
}

static Point find_center(const Warping *self, const Canvas *image) {
    return self->center.count ? (Point){self->center.at[0], self->center.at[1]}
                              : (Point){image->width / 2.0, image->height / 2.0};
}

static bool apply_rotation(const Step *step, View *view, Random *random, Error *error) {
    const Warping *self = (const Warping *)step;
    const Canvas *image = &view->image;
    Point center = find_center(self, image);
    double angle = draw_from(random, angle_range(self->degrees, 0));
    Projection projection = projection_of_rotation(
        image->width, image->height, angle, self->center.count ? &center : NULL, self->expand);
    return view_warp(view, &projection, self->interpolation, &self->border, error);
}

static double draw_shift(Random *random, double most) {
    return rint(random_uniform(random, -most, most));
}

static bool apply_affine(const Step *step, View *view, Random *random, Error *error) {
    const Warping *self = (const Warping *)step;
    const Canvas *image = &view->image;
    Affine affine = {.center = find_center(self, image), .scale = 1};
    affine.angle = draw_from(random, angle_range(self->degrees, 0));
    if (self->translate.count) {
        affine.translate.x = draw_shift(random, self->translate.at[0] * image->width);
        affine.translate.y = draw_shift(random, self->translate.at[1] * image->height);
    }
    if (self->scale.count)
        affine.scale = draw_from(random, numbers_ends(self->scale));
    affine.shear.x = draw_from(random, angle_range(self->shear, 0));
    affine.shear.y = draw_from(random, angle_range(self->shear, 1));
    Projection projection = projection_of_affine(&affine);
    return view_warp(view, &projection, self->interpolation, &self->border, error);
}

/* A place up to `scale` of the way from one end of a side to its middle. */
static double draw_inset(Random *random, int length, double scale, bool from_far_end) {
    int half = length / 2;
    int inset = draw_up_to(random, (int)(scale * half));
    return from_far_end ? length - 1 - inset : inset;
}

static bool apply_perspective(const Step *step, View *view, Random *random, Error *error) {
    const Warping *self = (const Warping *)step;
    int width = view->image.width, height = view->image.height;
    Point corners[4];
    for (int i = 0; i < 4; i++) {
        corners[i].x = draw_inset(random, width, self->distortion_scale, i == 1 || i == 2);
        corners[i].y = draw_inset(random, height, self->distortion_scale, i >= 2);
    }
    Projection projection;
    return !projection_of_corners(width, height, corners, &projection) ||
           view_warp(view, &projection, self->interpolation, &self->border, error);
}

#define WARP_DEGREES FIELD(Warping, degrees), &TYPE_ONE_OR_TWO
#define WARP_FILTER(fallback) FIELD(Warping, interpolation), &TYPE_WARP_INTERPOLATION, fallback
#define WARP_CENTER FIELD(Warping, center), &TYPE_PAIR, "None"
#define WARP_FILL FIELD(Warping, fill), &TYPE_FILL, "0"

const Operator WARP_OPERATORS[] = {
    {"RandomRotation", "Turns the image counter-clockwise by a random angle.",
     (const Parameter[]){
         {WARP_DEGREES},
         {WARP_FILTER("'nearest'")},
         {FIELD(Warping, expand), &TYPE_BOOL, "False"},
         {WARP_CENTER},
         {WARP_FILL},
         {0},
     },
     sizeof(Warping), prepare_warp, .apply = apply_rotation},
    {"RandomAffine", "Turns, shifts, scales and shears the image at random.",
     (const Parameter[]){
         {WARP_DEGREES},
         {FIELD(Warping, translate), &TYPE_PAIR, "None", FRACTION},
         {FIELD(Warping, scale), &TYPE_PAIR, "None", POSITIVE},
         {FIELD(Warping, shear), &TYPE_SHEAR, "None"},
         {WARP_FILTER("'nearest'")},
         {WARP_FILL},
         {WARP_CENTER},
         {0},
     },
     sizeof(Warping), prepare_warp, .apply = apply_affine},
    {"RandomPerspective", "Pulls each corner towards the middle by a random amount.",
     (const Parameter[]){
         {FIELD(Warping, distortion_scale), &TYPE_NUMBER, "0.5", FRACTION},
         {CHANCE("0.5")},
         {WARP_FILTER("'bilinear'")},
         {WARP_FILL},
         {0},
     },
     sizeof(Warping), prepare_warp, .apply = apply_perspective},
    {0},
};
