/* timm's policies. Their changes, magnitudes and chances all differ from torchvision's. */
#include <stdlib.h>

#include "transform/operators/timm_change.h"
#include "transform/view/blend.h"

typedef struct {
    Step step;
    const char *name;
    double magnitude;
    const Value *hparams;
    const TimmChange *change;
    Hparams read;
} AugmentOp;

static bool prepare_augment_op(Step *step, Planner *planner, Chain *chain, Error *error) {
    AugmentOp *self = (AugmentOp *)step;
    self->change = timm_change_named(self->name);
    if (!self->change)
        return REFUSE(step, error, "'%s' is none of timm's changes, such as 'Rotate'", self->name);
    return hparams_read(&self->read, self->hparams, planner, chain, error);
}

static bool apply_augment_op(const Step *step, View *view, Random *random, Error *error) {
    const AugmentOp *self = (const AugmentOp *)step;
    return timm_change_apply(self->change, self->magnitude, &self->read, view, random, error);
}

/* What RandAugment draws from, without and with "inc1". */
static const char *const RAND_CHANGES[][2] = {
    {"Rotate"},
    {"ShearX"},
    {"ShearY"},
    {"TranslateXRel"},
    {"TranslateYRel"},
    {"AutoContrast"},
    {"Equalize"},
    {"Invert"},
    {"Posterize", "PosterizeIncreasing"},
    {"Solarize", "SolarizeIncreasing"},
    {"SolarizeAdd"},
    {"Color", "ColorIncreasing"},
    {"Contrast", "ContrastIncreasing"},
    {"Brightness", "BrightnessIncreasing"},
    {"Sharpness", "SharpnessIncreasing"},
};

/* With "inc1", these three draw a sign that they don't use. It is part of what a seed means. */
enum { FIRST_IDLE_DRAW = 5, LAST_IDLE_DRAW = 7 };

typedef struct {
    Step step;
    const char *config_str;
    const Value *hparams;
    double magnitude, layers, chance, increasing; /* from the string */
    Hparams read;                                 /* from hparams, or else the string */
    const TimmChange *changes[COUNT_OF(RAND_CHANGES)];
} TimmAugment;

static const struct {
    const char *name;
    size_t offset;
    double most;
} CONFIG_KEYS[] = {
    {"m", offsetof(TimmAugment, magnitude), 1000},
    {"n", offsetof(TimmAugment, layers), 100},
    {"p", offsetof(TimmAugment, chance), 1},
    {"inc", offsetof(TimmAugment, increasing), 1},
    {"mstd", offsetof(TimmAugment, read.magnitude_std), 1e9},
    {"mmax", offsetof(TimmAugment, read.magnitude_max), 1000},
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
    self->magnitude = 10;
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
    for (size_t i = 0; i < COUNT_OF(RAND_CHANGES); i++)
        self->changes[i] =
            timm_change_named(RAND_CHANGES[i][self->increasing != 0] ?: RAND_CHANGES[i][0]);
    return hparams_read(&self->read, self->hparams, planner, chain, error);
}

static bool apply_timm(const Step *step, View *view, Random *random, Error *error) {
    const TimmAugment *self = (const TimmAugment *)step;
    for (int layer = 0; layer < (int)self->layers; layer++) {
        if (!draw_chance(random, self->chance))
            continue;
        size_t chosen = random_below(random, COUNT_OF(self->changes));
        if (!timm_change_apply(self->changes[chosen], self->magnitude, &self->read, view, random,
                               error))
            return false;
        if (self->increasing != 0 && chosen >= FIRST_IDLE_DRAW && chosen <= LAST_IDLE_DRAW)
            draw_sign(random);
    }
    return true;
}

enum { MOST_CHAINS = 100 };

typedef struct {
    Step step;
    const Value *ops;
    double alpha;
    int width, depth;
    bool blended;
    Chain *changes; /* one for each of `ops` */
} TimmMix;

static bool prepare_mix(Step *step, Planner *planner, Chain *chain, Error *error) {
    TimmMix *self = (TimmMix *)step;
    self->changes = planner_branch(planner, chain, self->ops->count);
    for (int i = 0; i < self->ops->count; i++) {
        const Value *op = &self->ops->items[i];
        if (op->kind != VALUE_CALL || strcmp(op->text, "AugmentOp") != 0)
            return REFUSE(step, error, "ops must be a list of AugmentOp(...)");
        if (!planner_add(planner, op, &self->changes[i], error))
            return false;
    }
    return true;
}

static bool apply_chain(const TimmMix *self, View *view, Random *random, Error *error) {
    int depth = self->depth > 0 ? self->depth : 1 + draw_up_to(random, 2);
    for (int i = 0; i < depth; i++) {
        const Chain *change = &self->changes[random_below(random, self->ops->count)];
        if (!steps_run(change->first, view, random_branch(*random, random_bits(random)), error))
            return false;
    }
    return true;
}

/* Blending the chains in one after another, these weights leave each with its share. */
static void to_successive_weights(double *shares, int count, double total) {
    double left = 1;
    for (int i = count - 1; i >= 0; i--) {
        shares[i] = left > 0 ? fmin(shares[i] * total / left, 1) : 0;
        left *= 1 - shares[i];
    }
}

static bool mix_successively(const TimmMix *self, const double *weights, View *view, Random *random,
                             Error *error) {
    View original = view_branch(view);
    for (int i = 0; i < self->width; i++) {
        View copy = view_branch(&original);
        if (!apply_chain(self, &copy, random, error) || !view_blend(view, &copy, weights[i], error))
            return false;
    }
    return true;
}

static bool apply_mix(const Step *step, View *view, Random *random, Error *error) {
    const TimmMix *self = (const TimmMix *)step;
    double shares[MOST_CHAINS], changed = random_beta(random, self->alpha);
    random_shares(random, self->alpha, shares, self->width);
    if (!view_settle(view, error))
        return false;
    if (self->blended) {
        to_successive_weights(shares, self->width, changed);
        return mix_successively(self, shares, view, random, error);
    }
    PhotoSums sums = NULL;
    for (int i = 0; i < self->width; i++) {
        View copy = view_branch(view);
        if (!apply_chain(self, &copy, random, error) || !sums_add(&sums, &copy, shares[i], error))
            return false;
    }
    View mixed = view_branch(view);
    return sums_show(sums, &mixed, error) && view_blend(view, &mixed, changed, error);
}

const Operator TIMM_OPERATORS[] = {
    {"rand_augment_transform", "timm's RandAugment, from a string such as 'rand-m9-mstd0.5-inc1'.",
     (const Parameter[]){
         {FIELD(TimmAugment, config_str), &TYPE_TEXT},
         {FIELD(TimmAugment, hparams), &TYPE_DICT, "None"},
         {0},
     },
     sizeof(TimmAugment), prepare_timm, apply_timm, .traits = NEEDS_COLORS | MOVES_ONLY_PHOTOS},
    {"AugmentOp", "One change of timm's policies, by its name there, such as 'ShearX'.",
     (const Parameter[]){
         {FIELD(AugmentOp, name), &TYPE_TEXT},
         {"prob", offsetof(Step, chance), &TYPE_NUMBER, "0.5", FRACTION},
         {FIELD(AugmentOp, magnitude), &TYPE_NUMBER, "10", .min = 0, .max = 1000},
         {FIELD(AugmentOp, hparams), &TYPE_DICT, "None"},
         {0},
     },
     sizeof(AugmentOp), prepare_augment_op, apply_augment_op,
     .traits = NEEDS_COLORS | MOVES_ONLY_PHOTOS},
    {"AugMixAugment", "timm's AugMix: blends the image with random chains of these AugmentOp.",
     (const Parameter[]){
         {FIELD(TimmMix, ops), &TYPE_TRANSFORMS},
         {FIELD(TimmMix, alpha), &TYPE_NUMBER, "1.0", POSITIVE},
         {FIELD(TimmMix, width), &TYPE_INTEGER, "3", .min = 1, .max = MOST_CHAINS},
         {FIELD(TimmMix, depth), &TYPE_INTEGER, "-1", .min = -1, .max = 100},
         {FIELD(TimmMix, blended), &TYPE_BOOL, "False"},
         {0},
     },
     sizeof(TimmMix), prepare_mix, apply_mix, .traits = NEEDS_COLORS | MOVES_ONLY_PHOTOS},
    {0},
};
