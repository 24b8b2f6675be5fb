/* Operators that change colours and leave every pixel in its place. */
#include "kernel/color.h"
#include "transform/operators/builtin.h"
#include "transform/view/adjust.h"

/* One adjustment, by a fixed amount. */
typedef struct {
    Step step;
    int bits;
    double threshold, sharpness_factor;
} Fixed;

static bool paint_invert(const Step *step, Canvas *canvas, Random *random, Error *error) {
    (void)step, (void)random;
    return canvas_adjust(canvas, ADJUST_INVERT, 0, error);
}

static bool paint_autocontrast(const Step *step, Canvas *canvas, Random *random, Error *error) {
    (void)step, (void)random;
    return canvas_adjust(canvas, ADJUST_AUTOCONTRAST, 0, error);
}

static bool paint_equalize(const Step *step, Canvas *canvas, Random *random, Error *error) {
    (void)step, (void)random;
    return canvas_adjust(canvas, ADJUST_EQUALIZE, 0, error);
}

static bool paint_random_gray(const Step *step, Canvas *canvas, Random *random, Error *error) {
    (void)step, (void)random;
    return canvas_adjust(canvas, ADJUST_GRAY, 0, error);
}

static bool paint_posterize(const Step *step, Canvas *canvas, Random *random, Error *error) {
    (void)random;
    return canvas_adjust(canvas, ADJUST_POSTERIZE, ((const Fixed *)step)->bits, error);
}

static bool prepare_solarize(Step *step, Planner *planner, Chain *chain, Error *error) {
    (void)planner;
    Fixed *self = (Fixed *)step;
    if (chain->shape.dtype == DTYPE_U8)
        return true;
    if (self->threshold > 1)
        return REFUSE(step, error, "the values are from 0 to 1 here, so threshold must be too");
    self->threshold = self->threshold * 255 - 1e-6; /* 128/255 must come back as no more than 128 */
    return true;
}

static bool paint_solarize(const Step *step, Canvas *canvas, Random *random, Error *error) {
    (void)random;
    return canvas_adjust(canvas, ADJUST_SOLARIZE, ((const Fixed *)step)->threshold, error);
}

static bool paint_sharpness(const Step *step, Canvas *canvas, Random *random, Error *error) {
    (void)random;
    double factor = ((const Fixed *)step)->sharpness_factor;
    return canvas_adjust(canvas, ADJUST_SHARPNESS, factor, error);
}

typedef struct {
    Step step;
    int num_output_channels;
} Gray;

static bool prepare_gray(Step *step, Planner *planner, Chain *chain, Error *error) {
    (void)planner;
    chain->shape.channels = ((const Gray *)step)->num_output_channels;
    return chain->shape.channels != 2 || REFUSE(step, error, "num_output_channels must be 1 or 3");
}

static bool make_gray(Canvas *canvas, int channels, Error *error) {
    Image source, target;
    if (!canvas_read(canvas, &source, error) ||
        !canvas_renew(canvas, source.width, source.height, channels, &target, error))
        return false;
    color_gray(canvas->simd, &source, &target);
    return true;
}

static bool paint_gray(const Step *step, Canvas *canvas, Random *random, Error *error) {
    (void)random;
    return make_gray(canvas, ((const Gray *)step)->num_output_channels, error);
}

static bool prepare_rgb(Step *step, Planner *planner, Chain *chain, Error *error) {
    (void)error;
    if (chain->shape.channels == 3) { /* it is left out, but the steps behind it keep their draws */
        step->chance = 0;
        planner->step_count++;
    }
    chain->shape.channels = 3;
    return true;
}

static bool paint_rgb(const Step *step, Canvas *canvas, Random *random, Error *error) {
    (void)step, (void)random;
    return canvas->channels == 3 || make_gray(canvas, 3, error);
}

enum { JITTERS = ADJUST_HUE + 1 };

typedef struct {
    Step step;
    Numbers brightness, contrast, saturation, hue;
    double p;
    Range amounts[JITTERS]; /* by Adjustment */
    bool is_used[JITTERS];
} Jitter;

static bool prepare_jitter(Step *step, Planner *planner, Chain *chain, Error *error) {
    (void)planner, (void)chain;
    Jitter *self = (Jitter *)step;
    const Numbers given[JITTERS] = {self->brightness, self->contrast, self->saturation, self->hue};
    for (int i = 0; i < JITTERS; i++) {
        double neutral = i == ADJUST_HUE ? 0 : 1, lowest = i == ADJUST_HUE ? -0.5 : 0;
        Range range = {neutral, neutral};
        if (given[i].count == 1)
            range = (Range){MAX(neutral - given[i].at[0], lowest), neutral + given[i].at[0]};
        if (given[i].count == 2)
            range = (Range){given[i].at[0], given[i].at[1]};
        if (range.low > range.high)
            return REFUSE(step, error, "%s must be a number from 0 up, or a pair (low, high)",
                          step->op->parameters[i].name);
        self->amounts[i] = range;
        self->is_used[i] = range.low != neutral || range.high != neutral;
    }
    return true;
}

static bool jitter(const Jitter *self, Adjustment which, Canvas *canvas, Random *random,
                   Error *error) {
    return !self->is_used[which] ||
           canvas_adjust(canvas, which, draw_from(random, self->amounts[which]), error);
}

static bool paint_jitter(const Step *step, Canvas *canvas, Random *random, Error *error) {
    int order[JITTERS];
    draw_order(random, order, JITTERS);
    for (int i = 0; i < JITTERS; i++)
        if (!jitter((const Jitter *)step, (Adjustment)order[i], canvas, random, error))
            return false;
    return true;
}

static bool paint_permutation(const Step *step, Canvas *canvas, Random *random, Error *error) {
    (void)step;
    if (canvas->channels == 1)
        return true;
    int order[3];
    draw_order(random, order, 3);
    Image source, target;
    if (!canvas_edit(canvas, &source, &target, error))
        return false;
    color_permute(&source, order, &target);
    return true;
}

static bool paint_distort(const Step *step, Canvas *canvas, Random *random, Error *error) {
    static const Adjustment ORDERS[2][JITTERS] = {
        {ADJUST_BRIGHTNESS, ADJUST_CONTRAST, ADJUST_SATURATION, ADJUST_HUE},
        {ADJUST_BRIGHTNESS, ADJUST_SATURATION, ADJUST_HUE, ADJUST_CONTRAST},
    };
    const Jitter *self = (const Jitter *)step;
    const Adjustment *order = ORDERS[draw_up_to(random, 1)];
    for (int i = 0; i < JITTERS; i++)
        if (draw_chance(random, self->p) && !jitter(self, order[i], canvas, random, error))
            return false;
    return !draw_chance(random, self->p) || paint_permutation(step, canvas, random, error);
}

typedef struct {
    Step step;
    double alpha;
} Lighting;

static bool paint_lighting(const Step *step, Canvas *canvas, Random *random, Error *error) {
    /* The principal components of ImageNet's colours, from the AlexNet recipe. */
    static const double STRENGTHS[3] = {55.46, 4.794, 1.148};
    static const double DIRECTIONS[3][3] = {
        {-0.5675, -0.5808, -0.5836}, {0.7192, -0.0045, -0.6948}, {0.4009, -0.8140, 0.4203}};
    if (canvas->channels == 1)
        return true;
    double shifts[3] = {0};
    for (int component = 0; component < 3; component++) {
        double weight = ((const Lighting *)step)->alpha * random_normal(random);
        for (int channel = 0; channel < 3; channel++)
            shifts[channel] += weight * STRENGTHS[component] * DIRECTIONS[component][channel];
    }
    ColorTable table = color_table_shift(shifts);
    Image source, target;
    if (!canvas_edit(canvas, &source, &target, error))
        return false;
    color_look_up(canvas->simd, &source, &table, &target);
    return true;
}

#define HUE .min = -0.5, .max = 0.5

static const Parameter HALF_THE_TIME[] = {{CHANCE("0.5")}, {0}};

typedef struct {
    Step step;
    double hgain, sgain, vgain;
} HsvJitter;

static bool paint_hsv(const Step *step, Canvas *canvas, Random *random, Error *error) {
    const HsvJitter *self = (const HsvJitter *)step;
    double turns = self->hgain * random_uniform(random, -1, 1);
    double saturation = 1 + self->sgain * random_uniform(random, -1, 1);
    double value = 1 + self->vgain * random_uniform(random, -1, 1);
    Image source, target;
    if (self->hgain == 0 && self->sgain == 0 && self->vgain == 0)
        return true; /* the way through HSV alone would change pixels */
    if (!canvas_edit(canvas, &source, &target, error))
        return false;
    color_hsv(canvas->simd, &source, turns, saturation, value, &target);
    return true;
}

const Operator COLOR_OPERATORS[] = {
    {"ColorJitter",
     "Changes brightness, contrast, saturation and hue at random, in a random order.",
     (const Parameter[]){
         {FIELD(Jitter, brightness), &TYPE_ONE_OR_TWO, "None", NOT_NEGATIVE},
         {FIELD(Jitter, contrast), &TYPE_ONE_OR_TWO, "None", NOT_NEGATIVE},
         {FIELD(Jitter, saturation), &TYPE_ONE_OR_TWO, "None", NOT_NEGATIVE},
         {FIELD(Jitter, hue), &TYPE_ONE_OR_TWO, "None", HUE},
         {0},
     },
     sizeof(Jitter), prepare_jitter, .paint = paint_jitter, .traits = NEEDS_COLORS},
    {"RandomPhotometricDistort",
     "Makes each of ColorJitter's changes, and shuffles the channels, with chance p.",
     (const Parameter[]){
         {FIELD(Jitter, brightness), &TYPE_ONE_OR_TWO, "(0.875, 1.125)", NOT_NEGATIVE},
         {FIELD(Jitter, contrast), &TYPE_ONE_OR_TWO, "(0.5, 1.5)", NOT_NEGATIVE},
         {FIELD(Jitter, saturation), &TYPE_ONE_OR_TWO, "(0.5, 1.5)", NOT_NEGATIVE},
         {FIELD(Jitter, hue), &TYPE_ONE_OR_TWO, "(-0.05, 0.05)", HUE},
         {FIELD(Jitter, p), &TYPE_NUMBER, "0.5", FRACTION},
         {0},
     },
     sizeof(Jitter), prepare_jitter, .paint = paint_distort, .traits = NEEDS_COLORS},
    {"RandomHSV", "YOLO's: shifts the hue, and scales saturation and value, by up to these shares.",
     (const Parameter[]){
         {FIELD(HsvJitter, hgain), &TYPE_NUMBER, "0.015", FRACTION},
         {FIELD(HsvJitter, sgain), &TYPE_NUMBER, "0.7", FRACTION},
         {FIELD(HsvJitter, vgain), &TYPE_NUMBER, "0.4", FRACTION},
         {0},
     },
     sizeof(HsvJitter), .paint = paint_hsv, .traits = NEEDS_COLORS},
    {"RandomChannelPermutation", "Shuffles the channels.", .paint = paint_permutation,
     .traits = NEEDS_COLORS},
    {"Grayscale", "Makes the image gray.",
     (const Parameter[]){{FIELD(Gray, num_output_channels), &TYPE_INTEGER, "1", .min = 1, .max = 3},
                         {0}},
     sizeof(Gray), prepare_gray, .paint = paint_gray, .traits = NEEDS_COLORS},
    {"RandomGrayscale", "Makes the image gray, and keeps its number of channels.",
     (const Parameter[]){{CHANCE("0.1")}, {0}}, .paint = paint_random_gray, .traits = NEEDS_COLORS},
    {"RGB", "Gives a gray image three channels.", .prepare = prepare_rgb, .paint = paint_rgb},
    {"RandomInvert", "Makes a negative.", HALF_THE_TIME, .paint = paint_invert,
     .traits = NEEDS_COLORS},
    {"RandomAutocontrast", "Stretches each channel to the full range.", HALF_THE_TIME,
     .paint = paint_autocontrast, .traits = NEEDS_COLORS},
    {"RandomEqualize", "Flattens each channel's histogram.", HALF_THE_TIME, .paint = paint_equalize,
     .traits = NEEDS_COLORS},
    {"RandomPosterize", "Keeps the highest bits of each value.",
     (const Parameter[]){{FIELD(Fixed, bits), &TYPE_INTEGER, .max = 8}, {CHANCE("0.5")}, {0}},
     sizeof(Fixed), .paint = paint_posterize, .traits = NEEDS_COLORS},
    {"RandomSolarize", "Inverts the values from threshold up.",
     (const Parameter[]){{FIELD(Fixed, threshold), &TYPE_NUMBER}, {CHANCE("0.5")}, {0}},
     sizeof(Fixed), prepare_solarize, .paint = paint_solarize, .traits = NEEDS_COLORS},
    {"RandomAdjustSharpness", "Smooths the image with a factor under 1, and sharpens it above.",
     (const Parameter[]){
         {FIELD(Fixed, sharpness_factor), &TYPE_NUMBER, NOT_NEGATIVE}, {CHANCE("0.5")}, {0}},
     sizeof(Fixed), .paint = paint_sharpness, .traits = NEEDS_COLORS},
    {"RandomLighting", "Gluon's: adds AlexNet's colour noise, with deviation alpha.",
     (const Parameter[]){{FIELD(Lighting, alpha), &TYPE_NUMBER, NOT_NEGATIVE}, {0}},
     sizeof(Lighting), .paint = paint_lighting, .traits = NEEDS_COLORS},
    {0},
};
