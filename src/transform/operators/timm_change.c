#include "transform/operators/timm_change.h"

#include "transform/view/adjust.h"

/* A magnitude of 10 is a level of 1. */
enum { FULL_MAGNITUDE = 10 };
/* A larger deviation is timm's way to ask for a uniform draw. */
enum { LARGEST_DEVIATION = 100 };

static const Parameter HPARAMS[] = {
    {FIELD(Hparams, img_mean), &TYPE_PER_CHANNEL, "128", .max = 255},
    {FIELD(Hparams, interpolation), &TYPE_WARP_INTERPOLATION, "None"},
    {FIELD(Hparams, translate_pct), &TYPE_NUMBER, "0.45"},
    {FIELD(Hparams, translate_const), &TYPE_NUMBER, "250", .allows_none = true},
    {FIELD(Hparams, magnitude_std), &TYPE_NUMBER, "None", NOT_NEGATIVE},
    {FIELD(Hparams, magnitude_max), &TYPE_NUMBER, "None", NOT_NEGATIVE},
    {0},
};

bool hparams_read(Hparams *hparams, const Value *given, const Planner *planner, const Chain *chain,
                  Error *error) {
    const Value *dict = given ?: &(Value){.kind = VALUE_DICT};
    if (!schema_bind(HPARAMS, "hparams", dict, planner->arena, hparams, error))
        return false;
    hparams->draws_interpolation = !value_find(dict, "interpolation");
    Numbers fill = hparams->img_mean;
    if (fill.count != 1 && fill.count != 3)
        return FAIL_AT(dict, error, "hparams: img_mean must be a number, or three");
    for (int channel = 0; channel < MIN(chain->shape.channels, 3); channel++)
        hparams->border.image[channel] = (uint8_t)fill.at[channel % fill.count];
    return true;
}

/* These turn a level into the amount of an Adjustment. */

static double few_bits(double level, Random *random) {
    (void)random;
    return trunc(level * 4);
}

static double fewer_bits(double level, Random *random) {
    return 4 - few_bits(level, random);
}

static double many_bits(double level, Random *random) {
    return 4 + few_bits(level, random);
}

static double rising_threshold(double level, Random *random) {
    (void)random;
    return trunc(level * 256);
}

static double falling_threshold(double level, Random *random) {
    return 256 - rising_threshold(level, random);
}

static double gain(double level, Random *random) {
    (void)random;
    return fmin(trunc(level * 110), 128);
}

static double rising_factor(double level, Random *random) {
    (void)random;
    return level * 1.8 + 0.1;
}

static double factor_around_one(double level, Random *random) {
    return fmax(1 + level * 0.9 * draw_sign(random), 0.1);
}

static double fading_factor(double level, Random *random) {
    (void)random;
    return 1 - fmin(0.5 + 0.5 * level, 1);
}

static double rising_sigma(double level, Random *random) {
    (void)random;
    return fmin(0.1 + 1.9 * level, 2);
}

static double drawn_sigma(double level, Random *random) {
    return random_uniform(random, 0.1, 2 * fmin(level, 1));
}

typedef enum { STAY, ROTATE, SHEAR, SHIFT_BY_SHARE, SHIFT_BY_PIXELS } Motion;

/* A move, or else an adjustment. */
struct TimmChange {
    const char *name;
    Adjustment adjustment;
    double (*find_amount)(double level, Random *random); /* NULL where it takes none */
    Motion move;
    bool is_vertical;
};

static const TimmChange CHANGES[] = {
    {"AutoContrast", .adjustment = ADJUST_AUTOCONTRAST},
    {"Equalize", .adjustment = ADJUST_EQUALIZE},
    {"Invert", .adjustment = ADJUST_INVERT},
    {"Posterize", ADJUST_POSTERIZE, .find_amount = few_bits},
    {"PosterizeIncreasing", ADJUST_POSTERIZE, .find_amount = fewer_bits},
    {"PosterizeOriginal", ADJUST_POSTERIZE, .find_amount = many_bits},
    {"Solarize", ADJUST_SOLARIZE, .find_amount = rising_threshold},
    {"SolarizeIncreasing", ADJUST_SOLARIZE, .find_amount = falling_threshold},
    {"SolarizeAdd", ADJUST_SOLARIZE_ADD, .find_amount = gain},
    {"Color", ADJUST_SATURATION, .find_amount = rising_factor},
    {"ColorIncreasing", ADJUST_SATURATION, .find_amount = factor_around_one},
    {"Contrast", ADJUST_CONTRAST, .find_amount = rising_factor},
    {"ContrastIncreasing", ADJUST_CONTRAST, .find_amount = factor_around_one},
    {"Brightness", ADJUST_BRIGHTNESS, .find_amount = rising_factor},
    {"BrightnessIncreasing", ADJUST_BRIGHTNESS, .find_amount = factor_around_one},
    {"Sharpness", ADJUST_SHARPNESS, .find_amount = rising_factor},
    {"SharpnessIncreasing", ADJUST_SHARPNESS, .find_amount = factor_around_one},
    {"Desaturate", ADJUST_SATURATION, .find_amount = fading_factor},
    {"GaussianBlur", ADJUST_BOX_BLUR, .find_amount = rising_sigma},
    {"GaussianBlurRand", ADJUST_BOX_BLUR, .find_amount = drawn_sigma},
    {"Rotate", .move = ROTATE},
    {"ShearX", .move = SHEAR},
    {"ShearY", .move = SHEAR, .is_vertical = true},
    {"TranslateX", .move = SHIFT_BY_PIXELS},
    {"TranslateY", .move = SHIFT_BY_PIXELS, .is_vertical = true},
    {"TranslateXRel", .move = SHIFT_BY_SHARE},
    {"TranslateYRel", .move = SHIFT_BY_SHARE, .is_vertical = true},
};

const TimmChange *timm_change_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(CHANGES); i++)
        if (strcmp(CHANGES[i].name, name) == 0)
            return &CHANGES[i];
    return NULL;
}

static double draw_level(double magnitude, const Hparams *hparams, Random *random) {
    if (hparams->magnitude_std > LARGEST_DEVIATION)
        magnitude *= random_unit(random);
    else
        magnitude += hparams->magnitude_std * random_normal(random);
    return CLAMP(magnitude, 0, hparams->magnitude_max ?: FULL_MAGNITUDE) / FULL_MAGNITUDE;
}

static Projection project(const TimmChange *change, double level, const Hparams *hparams,
                          const Canvas *image) {
    if (change->move == ROTATE)
        return projection_of_rotation(image->width, image->height, level * 30, NULL, false);
    int side = change->is_vertical ? image->height : image->width;
    double shear = change->move == SHEAR ? level * 0.3 : 0;
    double shift = change->move == SHIFT_BY_SHARE    ? level * hparams->translate_pct * side
                   : change->move == SHIFT_BY_PIXELS ? level * hparams->translate_const
                                                     : 0;
    return change->is_vertical ? (Projection){.matrix = {1, 0, 0, shear, 1, shift}}
                               : (Projection){.matrix = {1, shear, shift, 0, 1, 0}};
}

bool timm_change_apply(const TimmChange *change, double magnitude, const Hparams *hparams,
                       View *view, Random *random, Error *error) {
    double level = draw_level(magnitude, hparams, random);
    if (change->move == STAY) {
        double amount = change->find_amount ? change->find_amount(level, random) : 0;
        return view_adjust(view, change->adjustment, amount, error);
    }
    Projection projection = project(change, level * draw_sign(random), hparams, &view->image);
    Filter filter = hparams->interpolation;
    if (hparams->draws_interpolation)
        filter = draw_chance(random, 0.5) ? FILTER_BILINEAR : FILTER_BICUBIC;
    return view_warp(view, &projection, filter, &hparams->border, error);
}
