/* torchvision's AutoAugment, RandAugment, TrivialAugmentWide and AugMix. */
#include "transform/operators/builtin.h"
#include "transform/view/adjust.h"
#include "transform/view/blend.h"

/* RandAugment and TrivialAugmentWide draw from those before INVERT. */
typedef enum {
    IDENTITY,
    SHEAR_X,
    SHEAR_Y,
    SHIFT_X,
    SHIFT_Y,
    ROTATE,
    BRIGHTNESS,
    COLOR,
    CONTRAST,
    SHARPNESS,
    POSTERIZE,
    SOLARIZE,
    AUTOCONTRAST,
    EQUALIZE,
    INVERT,
} Change;

/* What the highest bin of each change does. */
typedef struct {
    double shear, degrees, factor, most_bits, lost_bits;
    double shift_share, shift_pixels; /* they add up */
} Extremes;

static const Extremes USUAL = {0.3, 30, 0.9, 8, 4, 150.0 / 331, 0};
static const Extremes WIDE = {0.99, 135, 0.99, 8, 6, 0, 32};
static const Extremes MIXED = {0.3, 30, 0.9, 4, 4, 1.0 / 3, 0};

typedef struct {
    Step step;
    int policy;
    int num_ops, magnitude, num_magnitude_bins;
    int severity, mixture_width, chain_depth;
    double alpha;
    bool all_ops;
    Filter interpolation;
    Fill fill;
    Border border;
} Policy;

typedef struct {
    int bin, bins;
    double sign;
} Strength;

/* torch.linspace's value to the last bit, which can show in pixels: it counts from the nearer end.
 */
static double magnitude_between(float first, float last, Strength strength) {
    int bin = strength.bin, steps = strength.bins - 1;
    float step = (last - first) / (float)steps;
    return bin < strength.bins / 2 ? fmaf(step, (float)bin, first)
                                   : fmaf(-step, (float)(steps - bin), last);
}

static double signed_magnitude(double most, Strength strength) {
    return strength.sign * magnitude_between(0, (float)most, strength);
}

static Projection project_change(Change change, Strength strength, const Extremes *extremes,
                                 const Canvas *image) {
    if (change == ROTATE)
        return projection_of_rotation(image->width, image->height,
                                      signed_magnitude(extremes->degrees, strength), NULL, false);
    Affine affine = {.scale = 1};
    if (change == SHEAR_X || change == SHEAR_Y) {
        double slope = signed_magnitude(extremes->shear, strength),
               degrees = atan(slope) * (180 / M_PI);
        *(change == SHEAR_X ? &affine.shear.x : &affine.shear.y) = degrees;
    } else {
        int side = change == SHIFT_X ? image->width : image->height;
        double most = extremes->shift_share * side + extremes->shift_pixels;
        *(change == SHIFT_X ? &affine.translate.x : &affine.translate.y) =
            trunc(signed_magnitude(most, strength));
    }
    return projection_of_affine(&affine);
}

static bool apply_change(const Policy *self, Change change, int bin, int bins,
                         const Extremes *extremes, View *view, Random *random, Error *error) {
    static const Adjustment ADJUSTMENTS[] = {
        [BRIGHTNESS] = ADJUST_BRIGHTNESS, [COLOR] = ADJUST_SATURATION,
        [CONTRAST] = ADJUST_CONTRAST,     [SHARPNESS] = ADJUST_SHARPNESS,
        [POSTERIZE] = ADJUST_POSTERIZE,   [SOLARIZE] = ADJUST_SOLARIZE,
        [EQUALIZE] = ADJUST_EQUALIZE,     [AUTOCONTRAST] = ADJUST_AUTOCONTRAST,
        [INVERT] = ADJUST_INVERT,
    };
    if (change == IDENTITY)
        return true;
    Strength strength = {bin, bins, draw_sign(random)};
    if (change <= ROTATE) {
        Projection projection = project_change(change, strength, extremes, &view->image);
        return view_warp(view, &projection, self->interpolation, &self->border, error);
    }
    double amount = 1.0 + signed_magnitude(extremes->factor, strength);
    if (change == POSTERIZE)
        amount = rint(extremes->most_bits - bin * extremes->lost_bits / (bins - 1));
    if (change == SOLARIZE)
        amount = 255.0 * magnitude_between(1, 0, strength);
    return view_adjust(view, ADJUSTMENTS[change], amount, error);
}

static bool prepare_policy(Step *step, Planner *planner, Chain *chain, Error *error) {
    Policy *self = (Policy *)step;
    if (self->magnitude > 0 && self->magnitude >= self->num_magnitude_bins)
        return REFUSE(step, error, "magnitude must be under num_magnitude_bins, which is %d",
                      self->num_magnitude_bins);
    return planner_fill_border(planner, chain, step, &self->fill, &self->border, error);
}

static bool apply_rand(const Step *step, View *view, Random *random, Error *error) {
    const Policy *self = (const Policy *)step;
    for (int i = 0; i < self->num_ops; i++) {
        Change change = (Change)random_below(random, INVERT);
        if (!apply_change(self, change, self->magnitude, self->num_magnitude_bins, &USUAL, view,
                          random, error))
            return false;
    }
    return true;
}

static bool apply_trivial(const Step *step, View *view, Random *random, Error *error) {
    const Policy *self = (const Policy *)step;
    Change change = (Change)random_below(random, INVERT);
    int bins = self->num_magnitude_bins, bin = draw_up_to(random, bins - 1);
    return apply_change(self, change, bin, bins, &WIDE, view, random, error);
}

enum { POLICY_PAIRS = 25, POLICY_BINS = 10 };

typedef struct {
    Change change;
    double chance;
    int bin;
} PolicyChange;

enum { LEARNT_ON_IMAGENET, LEARNT_ON_CIFAR10, LEARNT_ON_SVHN };

/* The policies that Cubuk et al. learnt, in "AutoAugment" (2019), in that order. */
static const PolicyChange LEARNT[][POLICY_PAIRS][2] = {
    {
        {{POSTERIZE, 0.4, 8}, {ROTATE, 0.6, 9}},  {{SOLARIZE, 0.6, 5}, {AUTOCONTRAST, 0.6, 0}},
        {{EQUALIZE, 0.8, 0}, {EQUALIZE, 0.6, 0}}, {{POSTERIZE, 0.6, 7}, {POSTERIZE, 0.6, 6}},
        {{EQUALIZE, 0.4, 0}, {SOLARIZE, 0.2, 4}}, {{EQUALIZE, 0.4, 0}, {ROTATE, 0.8, 8}},
        {{SOLARIZE, 0.6, 3}, {EQUALIZE, 0.6, 0}}, {{POSTERIZE, 0.8, 5}, {EQUALIZE, 1, 0}},
        {{ROTATE, 0.2, 3}, {SOLARIZE, 0.6, 8}},   {{EQUALIZE, 0.6, 0}, {POSTERIZE, 0.4, 6}},
        {{ROTATE, 0.8, 8}, {COLOR, 0.4, 0}},      {{ROTATE, 0.4, 9}, {EQUALIZE, 0.6, 0}},
        {{EQUALIZE, 0, 0}, {EQUALIZE, 0.8, 0}},   {{INVERT, 0.6, 0}, {EQUALIZE, 1, 0}},
        {{COLOR, 0.6, 4}, {CONTRAST, 1, 8}},      {{ROTATE, 0.8, 8}, {COLOR, 1, 2}},
        {{COLOR, 0.8, 8}, {SOLARIZE, 0.8, 7}},    {{SHARPNESS, 0.4, 7}, {INVERT, 0.6, 0}},
        {{SHEAR_X, 0.6, 5}, {EQUALIZE, 1, 0}},    {{COLOR, 0.4, 0}, {EQUALIZE, 0.6, 0}},
        {{EQUALIZE, 0.4, 0}, {SOLARIZE, 0.2, 4}}, {{SOLARIZE, 0.6, 5}, {AUTOCONTRAST, 0.6, 0}},
        {{INVERT, 0.6, 0}, {EQUALIZE, 1, 0}},     {{COLOR, 0.6, 4}, {CONTRAST, 1, 8}},
        {{EQUALIZE, 0.8, 0}, {EQUALIZE, 0.6, 0}},
    },
    {
        {{INVERT, 0.1, 0}, {CONTRAST, 0.2, 6}},       {{ROTATE, 0.7, 2}, {SHIFT_X, 0.3, 9}},
        {{SHARPNESS, 0.8, 1}, {SHARPNESS, 0.9, 3}},   {{SHEAR_Y, 0.5, 8}, {SHIFT_Y, 0.7, 9}},
        {{AUTOCONTRAST, 0.5, 0}, {EQUALIZE, 0.9, 0}}, {{SHEAR_Y, 0.2, 7}, {POSTERIZE, 0.3, 7}},
        {{COLOR, 0.4, 3}, {BRIGHTNESS, 0.6, 7}},      {{SHARPNESS, 0.3, 9}, {BRIGHTNESS, 0.7, 9}},
        {{EQUALIZE, 0.6, 0}, {EQUALIZE, 0.5, 0}},     {{CONTRAST, 0.6, 7}, {SHARPNESS, 0.6, 5}},
        {{COLOR, 0.7, 7}, {SHIFT_X, 0.5, 8}},         {{EQUALIZE, 0.3, 0}, {AUTOCONTRAST, 0.4, 0}},
        {{SHIFT_Y, 0.4, 3}, {SHARPNESS, 0.2, 6}},     {{BRIGHTNESS, 0.9, 6}, {COLOR, 0.2, 8}},
        {{SOLARIZE, 0.5, 2}, {INVERT, 0, 0}},         {{EQUALIZE, 0.2, 0}, {AUTOCONTRAST, 0.6, 0}},
        {{EQUALIZE, 0.2, 0}, {EQUALIZE, 0.6, 0}},     {{COLOR, 0.9, 9}, {EQUALIZE, 0.6, 0}},
        {{AUTOCONTRAST, 0.8, 0}, {SOLARIZE, 0.2, 8}}, {{BRIGHTNESS, 0.1, 3}, {COLOR, 0.7, 0}},
        {{SOLARIZE, 0.4, 5}, {AUTOCONTRAST, 0.9, 0}}, {{SHIFT_Y, 0.9, 9}, {SHIFT_Y, 0.7, 9}},
        {{AUTOCONTRAST, 0.9, 0}, {SOLARIZE, 0.8, 3}}, {{EQUALIZE, 0.8, 0}, {INVERT, 0.1, 0}},
        {{SHIFT_Y, 0.7, 9}, {AUTOCONTRAST, 0.9, 0}},
    },
    {
        {{SHEAR_X, 0.9, 4}, {INVERT, 0.2, 0}},      {{SHEAR_Y, 0.9, 8}, {INVERT, 0.7, 0}},
        {{EQUALIZE, 0.6, 0}, {SOLARIZE, 0.6, 6}},   {{INVERT, 0.9, 0}, {EQUALIZE, 0.6, 0}},
        {{EQUALIZE, 0.6, 0}, {ROTATE, 0.9, 3}},     {{SHEAR_X, 0.9, 4}, {AUTOCONTRAST, 0.8, 0}},
        {{SHEAR_Y, 0.9, 8}, {INVERT, 0.4, 0}},      {{SHEAR_Y, 0.9, 5}, {SOLARIZE, 0.2, 6}},
        {{INVERT, 0.9, 0}, {AUTOCONTRAST, 0.8, 0}}, {{EQUALIZE, 0.6, 0}, {ROTATE, 0.9, 3}},
        {{SHEAR_X, 0.9, 4}, {SOLARIZE, 0.3, 3}},    {{SHEAR_Y, 0.8, 8}, {INVERT, 0.7, 0}},
        {{EQUALIZE, 0.9, 0}, {SHIFT_Y, 0.6, 6}},    {{INVERT, 0.9, 0}, {EQUALIZE, 0.6, 0}},
        {{CONTRAST, 0.3, 3}, {ROTATE, 0.8, 4}},     {{INVERT, 0.8, 0}, {SHIFT_Y, 0, 2}},
        {{SHEAR_Y, 0.7, 6}, {SOLARIZE, 0.4, 8}},    {{INVERT, 0.6, 0}, {ROTATE, 0.8, 4}},
        {{SHEAR_Y, 0.3, 7}, {SHIFT_X, 0.9, 3}},     {{SHEAR_X, 0.1, 6}, {INVERT, 0.6, 0}},
        {{SOLARIZE, 0.7, 2}, {SHIFT_Y, 0.6, 7}},    {{SHEAR_Y, 0.8, 4}, {INVERT, 0.8, 0}},
        {{SHEAR_X, 0.7, 9}, {SHIFT_Y, 0.8, 3}},     {{SHEAR_Y, 0.8, 5}, {AUTOCONTRAST, 0.7, 0}},
        {{SHEAR_X, 0.7, 2}, {INVERT, 0.1, 0}},
    },
};

static const ParameterType TYPE_POLICY = {
    "one of", read_choice,
    .choices = (const Choice[]){{"imagenet", LEARNT_ON_IMAGENET, NO_CODE},
                                {"cifar10", LEARNT_ON_CIFAR10, NO_CODE},
                                {"svhn", LEARNT_ON_SVHN, NO_CODE},
                                {0}}};

static bool apply_auto(const Step *step, View *view, Random *random, Error *error) {
    const Policy *self = (const Policy *)step;
    int pair = draw_up_to(random, POLICY_PAIRS - 1);
    for (int i = 0; i < 2; i++) {
        const PolicyChange *attempt = &LEARNT[self->policy][pair][i];
        if (draw_chance(random, attempt->chance) &&
            !apply_change(self, attempt->change, attempt->bin, POLICY_BINS, &USUAL, view, random,
                          error))
            return false;
    }
    return true;
}

enum { MOST_CHAINS = 100 };

/* One of AugMix's chains of changes. */
static bool apply_chain(const Policy *self, View *view, Random *random, Error *error) {
    static const Change CHANGES[] = {SHEAR_X,   SHEAR_Y,  SHIFT_X,      SHIFT_Y,  ROTATE,
                                     POSTERIZE, SOLARIZE, AUTOCONTRAST, EQUALIZE, BRIGHTNESS,
                                     COLOR,     CONTRAST, SHARPNESS};
    enum { ONLY_WITH_ALL_OPS = 4 };
    int choices = (int)COUNT_OF(CHANGES) - (self->all_ops ? 0 : ONLY_WITH_ALL_OPS);
    int depth = self->chain_depth > 0 ? self->chain_depth : 1 + draw_up_to(random, 2);
    for (int i = 0; i < depth; i++) {
        Change change = CHANGES[random_below(random, choices)];
        int bin = draw_up_to(random, self->severity - 1);
        if (!apply_change(self, change, bin, POLICY_BINS, &MIXED, view, random, error))
            return false;
    }
    return true;
}

/* Every layer is a photo, since the planner refuses others. */
static bool apply_mix(const Step *step, View *view, Random *random, Error *error) {
    const Policy *self = (const Policy *)step;
    PhotoSums sums = NULL;
    double shares[MOST_CHAINS], kept = random_beta(random, self->alpha);
    random_shares(random, self->alpha, shares, self->mixture_width);
    bool ok = sums_add(&sums, view, kept, error);
    for (int i = 0; ok && i < self->mixture_width; i++) {
        View copy = view_branch(view);
        ok = apply_chain(self, &copy, random, error) &&
             sums_add(&sums, &copy, (1 - kept) * shares[i], error);
    }
    return ok && sums_show(sums, view, error);
}

#define POLICY_BIN_COUNT                                                                           \
    FIELD(Policy, num_magnitude_bins), &TYPE_INTEGER, "31", .min = 2, .max = INFINITY
#define POLICY_FILTER FIELD(Policy, interpolation), &TYPE_WARP_INTERPOLATION, "'nearest'"
#define POLICY_FILL FIELD(Policy, fill), &TYPE_FILL, "None"

const Operator POLICY_OPERATORS[] = {
    {"AugMix", "Blends the image with several copies, each changed by a random chain.",
     (const Parameter[]){
         {FIELD(Policy, severity), &TYPE_INTEGER, "3", .min = 1, .max = POLICY_BINS},
         {FIELD(Policy, mixture_width), &TYPE_INTEGER, "3", .min = 1, .max = MOST_CHAINS},
         {FIELD(Policy, chain_depth), &TYPE_INTEGER, "-1", .min = -1, .max = 100},
         {FIELD(Policy, alpha), &TYPE_NUMBER, "1.0", POSITIVE},
         {FIELD(Policy, all_ops), &TYPE_BOOL, "True"},
         {FIELD(Policy, interpolation), &TYPE_WARP_INTERPOLATION, "'bilinear'"},
         {POLICY_FILL},
         {0},
     },
     sizeof(Policy), prepare_policy, apply_mix, .traits = NEEDS_COLORS | MOVES_ONLY_PHOTOS},
    {"AutoAugment", "Applies a random pair of changes from a learnt policy.",
     (const Parameter[]){
         {FIELD(Policy, policy), &TYPE_POLICY, "'imagenet'"},
         {POLICY_FILTER},
         {POLICY_FILL},
         {0},
     },
     sizeof(Policy), prepare_policy, apply_auto, .traits = NEEDS_COLORS | MOVES_ONLY_PHOTOS},
    {"RandAugment", "Applies num_ops random changes of one magnitude.",
     (const Parameter[]){
         {FIELD(Policy, num_ops), &TYPE_INTEGER, "2", .max = 100},
         {FIELD(Policy, magnitude), &TYPE_INTEGER, "9", NOT_NEGATIVE},
         {POLICY_BIN_COUNT},
         {POLICY_FILTER},
         {POLICY_FILL},
         {0},
     },
     sizeof(Policy), prepare_policy, apply_rand, .traits = NEEDS_COLORS | MOVES_ONLY_PHOTOS},
    {"TrivialAugmentWide", "Applies one random change of a random magnitude.",
     (const Parameter[]){{POLICY_BIN_COUNT}, {POLICY_FILTER}, {POLICY_FILL}, {0}}, sizeof(Policy),
     prepare_policy, apply_trivial, .traits = NEEDS_COLORS | MOVES_ONLY_PHOTOS},
    {0},
};
