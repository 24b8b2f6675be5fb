/* timm's and open_clip's ways to fit an image to a size: scale it whole, then crop or pad. */
#include <stdlib.h>

#include "transform/operators/builtin.h"

typedef struct {
    Step step;
    Size size;
    double longest;
    Filter interpolation;
    double random_scale_prob, random_aspect_prob;
    Range random_scale_range, random_aspect_range;
    bool random_scale_area;
} KeepRatio;

static bool prepare_keep_ratio(Step *step, Planner *planner, Chain *chain, Error *error) {
    (void)step, (void)planner, (void)error;
    chain->shape.size = (Size){0};
    return true;
}

static bool apply_keep_ratio(const Step *step, View *view, Random *random, Error *error) {
    const KeepRatio *self = (const KeepRatio *)step;
    double width = view->image.width, height = view->image.height;
    double across = width / self->size.width, down = height / self->size.height;
    double excess = fmax(across, down) * self->longest + fmin(across, down) * (1 - self->longest);
    double zoom = 1, stretch = 1;
    if (draw_chance(random, self->random_scale_prob)) {
        zoom = draw_from(random, self->random_scale_range);
        zoom = self->random_scale_area ? 1 / sqrt(zoom) : zoom;
    }
    if (draw_chance(random, self->random_aspect_prob)) {
        Range aspects = self->random_aspect_range;
        stretch = sqrt(exp(random_uniform(random, log(aspects.low), log(aspects.high))));
    }
    return view_resize(view, rint(width * (zoom * stretch) / excess),
                       rint(height * (zoom / stretch) / excess), self->interpolation, error);
}

/* Which way half a pixel goes, in the place of a centred crop. Padding makes that place negative.
 */
typedef enum { HALF_TO_EVEN, HALF_TO_ZERO, HALF_DOWN } HalfRounding;

static const ParameterType TYPE_ROUNDING = {"one of", read_choice,
                                            .choices =
                                                (const Choice[]){{"even", HALF_TO_EVEN, NO_CODE},
                                                                 {"trunc", HALF_TO_ZERO, NO_CODE},
                                                                 {"floor", HALF_DOWN, NO_CODE},
                                                                 {0}}};

typedef struct {
    Step step;
    Size size;
    Fill fill;
    PadMode padding_mode;
    HalfRounding rounding;
    Border border;
} CropOrPad;

static bool prepare_crop_or_pad(Step *step, Planner *planner, Chain *chain, Error *error) {
    CropOrPad *self = (CropOrPad *)step;
    chain->shape.size = self->size;
    return plan_padding(step, planner, chain, self->padding_mode, &self->fill, &self->border,
                        error);
}

static int middle(int length, int kept, HalfRounding rounding) {
    if (rounding == HALF_TO_EVEN)
        return centered(length, kept);
    return (int)(rounding == HALF_DOWN ? floor : trunc)((length - kept) / 2.0);
}

static bool apply_center(const Step *step, View *view, Random *random, Error *error) {
    (void)random;
    const CropOrPad *self = (const CropOrPad *)step;
    Size size = self->size;
    Rect frame = {middle(view->image.width, size.width, self->rounding),
                  middle(view->image.height, size.height, self->rounding), size.width, size.height};
    return view_crop(view, frame, &self->border, error);
}

static int draw_place(int length, int kept, Random *random) {
    return MIN(length - kept, 0) + draw_up_to(random, abs(length - kept));
}

static bool apply_random(const Step *step, View *view, Random *random, Error *error) {
    const CropOrPad *self = (const CropOrPad *)step;
    Rect frame = {.width = self->size.width, .height = self->size.height};
    frame.top = draw_place(view->image.height, frame.height, random);
    frame.left = draw_place(view->image.width, frame.width, random);
    return view_crop(view, frame, &self->border, error);
}

#define CROP_OR_PAD_PARAMETERS                                                                     \
    {FIELD(CropOrPad, size), &TYPE_SIZE, SIDE}, {FIELD(CropOrPad, fill), &TYPE_FILL, "0"}, {       \
        FIELD(CropOrPad, padding_mode), &TYPE_PADDING_MODE, "'constant'"                           \
    }

const Operator FIT_OPERATORS[] = {
    {"ResizeKeepRatio", "timm's: scales to cover the size or, with longest=1, to fit in it.",
     (const Parameter[]){
         {FIELD(KeepRatio, size), &TYPE_SIZE, SIDE},
         {FIELD(KeepRatio, longest), &TYPE_NUMBER, "0.0", FRACTION},
         {FIELD(KeepRatio, interpolation), &TYPE_INTERPOLATION, "'bilinear'"},
         {FIELD(KeepRatio, random_scale_prob), &TYPE_NUMBER, "0.0", FRACTION},
         {FIELD(KeepRatio, random_scale_range), &TYPE_RANGE, "(0.85, 1.05)", POSITIVE},
         {FIELD(KeepRatio, random_scale_area), &TYPE_BOOL, "False"},
         {FIELD(KeepRatio, random_aspect_prob), &TYPE_NUMBER, "0.0", FRACTION},
         {FIELD(KeepRatio, random_aspect_range), &TYPE_RANGE, "(0.9, 1.11)", POSITIVE},
         {0},
     },
     sizeof(KeepRatio), prepare_keep_ratio, .apply = apply_keep_ratio, .traits = RESIZES},
    {"CenterCropOrPad", "timm's: crops the middle, or pads. rounding places half a pixel.",
     (const Parameter[]){
         CROP_OR_PAD_PARAMETERS,
         {FIELD(CropOrPad, rounding), &TYPE_ROUNDING, "'even'"},
         {0},
     },
     sizeof(CropOrPad), prepare_crop_or_pad, .apply = apply_center, .traits = CROPS_OR_FLIPS},
    {"RandomCropOrPad", "timm's: crops, or pads, at a random place.",
     (const Parameter[]){CROP_OR_PAD_PARAMETERS, {0}}, sizeof(CropOrPad), prepare_crop_or_pad,
     .apply = apply_random, .traits = CROPS_OR_FLIPS},
    {0},
};
