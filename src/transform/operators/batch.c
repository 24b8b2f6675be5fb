/* RandomErasing, MixUp and CutMix, which the plan describes and the compute core carries out. With
 * boxes, MixUp is a step like any other. */
#include "transform/operators/builtin.h"
#include "transform/partners.h"
#include "transform/view/blend.h"
#include "transform/view/objects.h"

typedef enum { ERASE_CONSTANT, ERASE_NOISE, ERASE_FLAT_NOISE } EraseMode;

/* torchvision's arguments, then those of timm's class of the same name. */
typedef struct {
    Step step;
    Range scale, ratio;
    Numbers value; /* none for noise */
    bool inplace;
    double probability, min_area, max_area, min_aspect, max_aspect;
    EraseMode mode;
    int min_count, max_count, num_splits;
    const char *device;
} Erase;

enum { TORCHVISION_PARAMETERS = 5 };

static bool read_value(const Parameter *parameter, const Value *value, Arena *arena, void *field) {
    if (value->kind == VALUE_TEXT)
        return strcmp(value->text, "random") == 0;
    return read_numbers(parameter, value, arena, field);
}

static const ParameterType TYPE_ERASE_VALUE = {"a number, one for each channel, or 'random'",
                                               .read = read_value};

static const ParameterType TYPE_ERASE_MODE = {
    "one of", read_choice,
    .choices = (const Choice[]){{"const", ERASE_CONSTANT, NO_CODE},
                                {"pixel", ERASE_NOISE, NO_CODE},
                                {"rand", ERASE_FLAT_NOISE, NO_CODE},
                                {0}}};

/* Any of timm's keywords brings timm's defaults. */
static bool adopt_timm_arguments(Erase *self, Error *error) {
    const Step *step = &self->step;
    const Parameter *timm = &step->op->parameters[TORCHVISION_PARAMETERS];
    while (timm->name && !value_find(step->call, timm->name))
        timm++;
    if (!timm->name)
        return true;
    bool is_mixed = step->call->count > 1 && !step->call->items[1].key;
    for (int i = 1; i < TORCHVISION_PARAMETERS; i++)
        is_mixed |= value_find(step->call, step->op->parameters[i].name) != NULL;
    if (is_mixed)
        return REFUSE(step, error, "%s is timm's; give it only with timm's other keywords",
                      timm->name);
    if (self->num_splits > 1)
        return REFUSE(step, error, "erases in every row of a batch; leave out num_splits");
    if (self->max_count && self->max_count < self->min_count)
        return REFUSE(step, error, "max_count must be at least min_count");
    if (value_find(step->call, "probability"))
        self->step.chance = self->probability;
    double other_aspect = self->max_aspect ?: 1 / self->min_aspect;
    self->scale = (Range){self->min_area, self->max_area};
    self->ratio = (Range){MIN(self->min_aspect, other_aspect), MAX(self->min_aspect, other_aspect)};
    if (self->mode != ERASE_CONSTANT)
        self->value.count = 0;
    return true;
}

static bool prepare_erasing(Step *step, Planner *planner, Chain *chain, Error *error) {
    (void)planner;
    Erase *self = (Erase *)step;
    Shape *shape = &chain->shape;
    if (!adopt_timm_arguments(self, error) ||
        !shape_check_channels(shape, step, "value", self->value, error))
        return false;
    if (step->chance == 0)
        return true;
    if (shape->erasing.probability > 0 || shape->mixing.choice_count > 0)
        return REFUSE(step, error, "can come only once, and before MixUp and CutMix");
    Erasing *erasing = &shape->erasing;
    *erasing = (Erasing){.probability = step->chance,
                         .scale = {self->scale.low, self->scale.high},
                         .ratio = {self->ratio.low, self->ratio.high},
                         .is_flat = self->mode == ERASE_FLAT_NOISE,
                         .min_count = self->min_count,
                         .max_count = self->max_count ?: self->min_count};
    bool is_noise = self->value.count == 0;
    double largest = dtype_largest_pixel(shape->dtype);
    for (int channel = 0; channel < LIMIT_BANDS; channel++) {
        double value = is_noise ? 0 : self->value.at[channel % self->value.count];
        if (largest && (is_noise || value < 0 || value > largest))
            return REFUSE(step, error, "this value needs floats; put ToTensor() before it");
        erasing->value[channel] = (float)(largest ? trunc(value) : value);
        erasing->noise[channel] = is_noise;
    }
    return true;
}

typedef struct {
    Step step;
    double alpha;
    int num_classes, labels_getter;
    PartnerPlan partners;
} Mix;

static bool check_can_mix(const Step *step, const Planner *planner, const Mixing *mixing,
                          Error *error) {
    const FieldSpec *unmixable = planner_find_field(planner, field_only_follows_geometry);
    if (unmixable)
        return REFUSE(step, error, "can't mix the field '%s'; leave it out", unmixable->name);
    return mixing->choice_count == 0 ||
           REFUSE(step, error, "a batch is mixed only once; put both in a RandomChoice");
}

static bool add_mixing(const Step *step, const Planner *planner, Mixing *mixing, MixKind kind,
                       Error *error) {
    const Mix *self = (const Mix *)step;
    if (!check_can_mix(step, planner, mixing, error))
        return false;
    *mixing = (Mixing){
        .choice_count = 1, .choices = {{kind, self->alpha, 1}}, .class_count = self->num_classes};
    return true;
}

static bool cannot_be_blended(const FieldSpec *field) {
    return field_is_pixels(field) && field_is_plain(field);
}

/* A label of the whole image would have to be mixed, which takes its batch. */
static bool prepare_mix_up(Step *step, Planner *planner, Chain *chain, Error *error) {
    if (!planner_find_field(planner, field_is_boxes) ||
        sample_find(planner->request->sample, "label") >= 0) {
        step->chance = 0;
        return add_mixing(step, planner, &chain->shape.mixing, MIX_UP, error);
    }
    const FieldSpec *unmixable = planner_find_field(planner, cannot_be_blended);
    if (unmixable)
        return REFUSE(step, error, "can't mix the field '%s' beside boxes; leave one out",
                      unmixable->name);
    return partners_plan(step, 1, planner, chain, &((Mix *)step)->partners, error);
}

static bool apply_mix_up(const Step *step, View *view, Random *random, Error *error) {
    const Mix *self = (const Mix *)step;
    View partner;
    if (!partners_take(&self->partners, view, random, &partner, error))
        return false;
    Rect both = {0, 0, MAX(view->image.width, partner.image.width),
                 MAX(view->image.height, partner.image.height)};
    if (!view_pad(view, both, &(Border){0}, error) ||
        !view_pad(&partner, both, &(Border){0}, error))
        return false;
    view_add_objects(view, &partner, 0, 0);
    view->has_no_original = true;
    return view_blend(view, &partner, random_beta(random, self->alpha), error);
}

static bool prepare_cut_mix(Step *step, Planner *planner, Chain *chain, Error *error) {
    return add_mixing(step, planner, &chain->shape.mixing, MIX_CUT, error);
}

typedef struct {
    Step step;
    double mixup_alpha, cutmix_alpha, prob, switch_prob, label_smoothing;
    Range cutmix_minmax;
    int mode, num_classes;
    bool correct_lam, multi_label;
} TimmMixup;

static const ParameterType TYPE_MIXUP_MODE = {
    "one of", read_choice, .choices = (const Choice[]){{"batch", 0, NO_CODE}, {0}}};

static bool prepare_timm_mixup(Step *step, Planner *planner, Chain *chain, Error *error) {
    const TimmMixup *self = (const TimmMixup *)step;
    Mixing *mixing = &chain->shape.mixing;
    if (!check_can_mix(step, planner, mixing, error))
        return false;
    if (chain->is_nested)
        return REFUSE(step, error, "makes its own choice; put it last, with prob and switch_prob");
    double cut_alpha = self->cutmix_minmax.high > 0 ? 1 : self->cutmix_alpha;
    if (self->prob > 0 && self->mixup_alpha == 0 && cut_alpha == 0)
        return REFUSE(step, error, "needs a mixup_alpha or a cutmix_alpha above 0");
    *mixing = (Mixing){.class_count = self->num_classes,
                       .is_timms = true,
                       .keeps_lambda = !self->correct_lam,
                       .cut_sides = {self->cutmix_minmax.low, self->cutmix_minmax.high},
                       .smoothing = self->label_smoothing,
                       .is_multi_label = self->multi_label};
    double cuts = cut_alpha == 0 ? 0 : self->mixup_alpha == 0 ? 1 : self->switch_prob;
    const MixChoice choices[] = {{MIX_UP, self->mixup_alpha, self->prob * (1 - cuts)},
                                 {MIX_CUT, cut_alpha, self->prob * cuts},
                                 {MIX_NONE, 0, 1 - self->prob}};
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (choices[i].probability > 0)
            mixing->choices[mixing->choice_count++] = choices[i];
    return true;
}

static const Parameter MIX_PARAMETERS[] = {
    {FIELD(Mix, alpha), &TYPE_NUMBER, "1.0", POSITIVE},
    {FIELD(Mix, num_classes), &TYPE_INTEGER, "None", .min = 1, .max = 1 << 24},
    {FIELD(Mix, labels_getter), &TYPE_LABELS_GETTER, "'default'", .allows_none = true},
    {0},
};

const Operator BATCH_OPERATORS[] = {
    {"RandomErasing", "Fills a random box. The keywords from probability on are timm's spelling.",
     (const Parameter[]){
         {CHANCE("0.5")},
         {FIELD(Erase, scale), &TYPE_RANGE, "(0.02, 0.33)", FRACTION},
         {FIELD(Erase, ratio), &TYPE_RANGE, "(0.3, 3.3)", POSITIVE},
         {FIELD(Erase, value), &TYPE_ERASE_VALUE, "0"},
         {FIELD(Erase, inplace), &TYPE_BOOL, "False"},
         {FIELD(Erase, probability), &TYPE_NUMBER, "0.5", FRACTION},
         {FIELD(Erase, min_area), &TYPE_NUMBER, "0.02", FRACTION},
         {FIELD(Erase, max_area), &TYPE_NUMBER, "1/3", FRACTION},
         {FIELD(Erase, min_aspect), &TYPE_NUMBER, "0.3", POSITIVE},
         {FIELD(Erase, max_aspect), &TYPE_NUMBER, "None", POSITIVE},
         {FIELD(Erase, mode), &TYPE_ERASE_MODE, "'const'"},
         {FIELD(Erase, min_count), &TYPE_INTEGER, "1", .min = 1, .max = ERASING_MAX_BOXES},
         {FIELD(Erase, max_count), &TYPE_INTEGER, "None", .max = ERASING_MAX_BOXES},
         {FIELD(Erase, num_splits), &TYPE_INTEGER, "0"},
         {FIELD(Erase, device), &TYPE_TEXT, "None"},
         {0},
     },
     sizeof(Erase), .prepare = prepare_erasing},
    {"MixUp",
     "Blends each sample and its label with the one before it in the batch; with boxes, with any "
     "other.",
     MIX_PARAMETERS, sizeof(Mix), prepare_mix_up, .apply = apply_mix_up},
    {"CutMix", "Pastes a box from the sample before in the batch, and blends the labels.",
     MIX_PARAMETERS, sizeof(Mix), .prepare = prepare_cut_mix},
    {"Mixup", "timm's: MixUp or CutMix with the batch in reverse order, and label smoothing.",
     (const Parameter[]){
         {FIELD(TimmMixup, mixup_alpha), &TYPE_NUMBER, "1.0", NOT_NEGATIVE},
         {FIELD(TimmMixup, cutmix_alpha), &TYPE_NUMBER, "0.0", NOT_NEGATIVE},
         {FIELD(TimmMixup, cutmix_minmax), &TYPE_RANGE, "None", FRACTION},
         {FIELD(TimmMixup, prob), &TYPE_NUMBER, "1.0", FRACTION},
         {FIELD(TimmMixup, switch_prob), &TYPE_NUMBER, "0.5", FRACTION},
         {FIELD(TimmMixup, mode), &TYPE_MIXUP_MODE, "'batch'"},
         {FIELD(TimmMixup, correct_lam), &TYPE_BOOL, "True"},
         {FIELD(TimmMixup, label_smoothing), &TYPE_NUMBER, "0.1", FRACTION},
         {FIELD(TimmMixup, num_classes), &TYPE_INTEGER, "1000", .min = 1, .max = 1 << 24,
          .allows_none = true},
         {FIELD(TimmMixup, multi_label), &TYPE_BOOL, "False"},
         {0},
     },
     sizeof(TimmMixup), .prepare = prepare_timm_mixup},
    {0},
};
