/* timm's RandAugment. Its changes, magnitudes and chances all differ from torchvision's. */
#include <stdlib.h>

#include "transform/operators/builtin.h"
#include "transform/view/adjust.h"

/* A magnitude of 10 is a level of 1. */
enum { FULL_MAGNITUDE = 10 };
/* A larger deviation is timm's way to ask for a uniform draw. */
enum { LARGEST_DEVIATION = 100 };

typedef struct {
    Step step;
    const char *config_str;
    const Value *hparams;

    /* From the string. */
    double magnitude, layers, chance, increasing;
    /* From hparams, or else the string. */
    double magnitude_std, magnitude_max, translate_pct, translate_const;
    Numbers img_mean;
    Filter interpolation;
    bool draws_interpolation;
    Border border;
} TimmAugment;

static const Parameter HPARAMS[] = {
    {FIELD(TimmAugment, img_mean), &TYPE_PER_CHANNEL, "128", .max = 255},
    {FIELD(TimmAugment, interpolation), &TYPE_WARP_INTERPOLATION, "None"},
    {FIELD(TimmAugment, translate_pct), &TYPE_NUMBER, "0.45"},
    {FIELD(TimmAugment, translate_const), &TYPE_NUMBER, "None"}, /* no change here uses it */
    {FIELD(TimmAugment, magnitude_std), &TYPE_NUMBER, "None", NOT_NEGATIVE},
    {FIELD(TimmAugment, magnitude_max), &TYPE_NUMBER, "None", NOT_NEGATIVE},
    {0},
};

static const struct {
    const char *name;
    size_t offset;
    double most;
} CONFIG_KEYS[] = {
    {"m", offsetof(TimmAugment, magnitude), 1000},
    {"n", offsetof(TimmAugment, layers), 100},
    {"p", offsetof(TimmAugment, chance), 1},
    {"inc", offsetof(TimmAugment, increasing), 1},
    {"mstd", offsetof(TimmAugment, magnitude_std), 1e9},
    {"mmax", offsetof(TimmAugment, magnitude_max), 1000},
};

/* Reads "-mstd0.5" and returns what follows, or NULL. */
static const char *read_section(TimmAugment *self, const char *section) {
    if (*section++ != '-')
        return NULL;
    size_t length = strcspn(section, "0123456789");
    char *end;
    double number = strtod(section + length, &end);
    for (size_t i = 0; i < COUNT_OF(CONFIG_KEYS) && section[length]; i++) {
        Bytes key = {(const uint8_t *)section, length};
        if (bytes_equal(key, bytes_of_text(CONFIG_KEYS[i].name)) && number <= CONFIG_KEYS[i].most) {
            *(double *)((char *)self + CONFIG_KEYS[i].offset) = number;
            return end;
        }
    }
    return NULL;
}

static bool prepare_timm(Step *step, Planner *planner, Chain *chain, Error *error) {
    TimmAugment *self = (TimmAugment *)step;
    self->magnitude = self->magnitude_max = FULL_MAGNITUDE;
    self->layers = 2;
    self->chance = 0.5;
    const char *rest = strncmp(self->config_str, "rand", 4) == 0 ? self->config_str + 4 : NULL;
    while (rest && *rest)
        rest = read_section(self, rest);
    if (!rest)
        return REFUSE(step, error,
                      "can't read '%s'; write 'rand', then any of -m9, -n2, -p0.5, -mstd0.5, "
                      "-mmax10 and -inc1",
                      self->config_str);

    const Value *hparams = self->hparams ?: &(Value){.kind = VALUE_DICT};
    /* What hparams leaves as None keeps its value from the string. */
    if (!schema_bind(HPARAMS, "hparams", hparams, planner->arena, self, error))
        return false;
    self->draws_interpolation = !value_find(hparams, "interpolation");
    for (int channel = 0; channel < chain->shape.channels; channel++)
        self->border.image[channel] = (uint8_t)self->img_mean.at[channel % self->img_mean.count];
    return true;
}

static double draw_level(const TimmAugment *self, Random *random) {
    double magnitude = self->magnitude;
    if (self->magnitude_std > LARGEST_DEVIATION)
        magnitude *= random_unit(random);
    else
        magnitude += self->magnitude_std * random_normal(random);
    return CLAMP(magnitude, 0, self->magnitude_max ?: FULL_MAGNITUDE) / FULL_MAGNITUDE;
}

static const Adjustment ADJUSTMENTS[] = {
    ADJUST_AUTOCONTRAST, ADJUST_EQUALIZE,   ADJUST_INVERT,   ADJUST_POSTERIZE,  ADJUST_SOLARIZE,
    ADJUST_SOLARIZE_ADD, ADJUST_SATURATION, ADJUST_CONTRAST, ADJUST_BRIGHTNESS, ADJUST_SHARPNESS,
};

static double find_amount(Adjustment adjustment, double level, bool is_increasing, Random *random) {
    if (adjustment == ADJUST_POSTERIZE)
        return is_increasing ? 4 - trunc(level * 4) : trunc(level * 4);
    if (adjustment == ADJUST_SOLARIZE)
        return is_increasing ? 256 - trunc(level * 256) : trunc(level * 256);
    if (adjustment == ADJUST_SOLARIZE_ADD)
        return fmin(trunc(level * 110), 128);
    return is_increasing ? fmax(1 + level * 0.9 * draw_sign(random), 0.1) : level * 1.8 + 0.1;
}

typedef enum { ROTATE, SHEAR_X, SHEAR_Y, SHIFT_X, SHIFT_Y, MOVE_COUNT } Move;

static bool apply_move(const TimmAugment *self, Move move, double level, View *view, Random *random,
                       Error *error) {
    int width = view->image.width, height = view->image.height;
    level *= draw_sign(random);
    Projection projection = {
        .matrix = {1, move == SHEAR_X ? level * 0.3 : 0,
                   move == SHIFT_X ? level * self->translate_pct * width : 0,
                   move == SHEAR_Y ? level * 0.3 : 0, 1,
                   move == SHIFT_Y ? level * self->translate_pct * height : 0}};
    if (move == ROTATE)
        projection = projection_of_rotation(width, height, level * 30, NULL, false);
    Filter filter = self->interpolation;
    if (self->draws_interpolation)
        filter = draw_chance(random, 0.5) ? FILTER_BILINEAR : FILTER_BICUBIC;
    return view_warp(view, &projection, filter, &self->border, error);
}

static bool apply_layer(const TimmAugment *self, View *view, Random *random, Error *error) {
    size_t chosen = random_below(random, MOVE_COUNT + COUNT_OF(ADJUSTMENTS));
    double level = draw_level(self, random);
    if (chosen < MOVE_COUNT)
        return apply_move(self, (Move)chosen, level, view, random, error);
    Adjustment adjustment = ADJUSTMENTS[chosen - MOVE_COUNT];
    double amount = find_amount(adjustment, level, self->increasing != 0, random);
    return view_adjust(view, adjustment, amount, error);
}

static bool apply_timm(const Step *step, View *view, Random *random, Error *error) {
    const TimmAugment *self = (const TimmAugment *)step;
    for (int layer = 0; layer < (int)self->layers; layer++)
        if (draw_chance(random, self->chance) && !apply_layer(self, view, random, error))
            return false;
    return true;
}

const Operator TIMM_OPERATORS[] = {
    {"rand_augment_transform", "timm's RandAugment, from a string such as 'rand-m9-mstd0.5-inc1'.",
     (const Parameter[]){
         {FIELD(TimmAugment, config_str), &TYPE_TEXT},
         {FIELD(TimmAugment, hparams), &TYPE_DICT, "None"},
         {0},
     },
     sizeof(TimmAugment), prepare_timm, apply_timm, .traits = NEEDS_COLORS | MOVES_ONLY_PHOTOS},
    {0},
};
