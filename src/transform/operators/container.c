/* Operators that hold others. */
#include "transform/operators/builtin.h"

typedef struct {
    Step step;
    const Value *transforms;
    Numbers p;
    int count, taken;
    Chain *branches;
    double *shares; /* of samples, for each branch */
} Container;

#define CONTAINER_TRANSFORMS FIELD(Container, transforms), &TYPE_TRANSFORMS

static bool read_chain(const Parameter *parameter, const Value *value, Arena *arena, void *field) {
    return TYPE_TRANSFORMS.read(parameter, value, arena, field) || value->kind == VALUE_LIST;
}

/* Scripts write Compose([]) for no transform. */
static const ParameterType TYPE_CHAIN = {"a list of transforms", read_chain, .holds_calls = true};

static bool prepare_compose(Step *step, Planner *planner, Chain *chain, Error *error) {
    return planner_add(planner, ((const Container *)step)->transforms, chain, error);
}

/* Plans each of `transforms` from where `chain` stands. */
static bool add_branches(Container *self, const Value *transforms, int count, Planner *planner,
                         const Chain *chain, Error *error) {
    self->count = count;
    self->branches = planner_branch(planner, chain, count);
    for (int i = 0; i < count; i++)
        if (!planner_add(planner, &transforms[i], &self->branches[i], error))
            return false;
    return true;
}

/* Makes `merged` describe `branch` too. The end of the plan is the same for all samples, so only
 * their sizes may differ. */
static bool merge_shape(const Step *step, const Shape *before, const Shape *branch, Shape *merged,
                        Error *error) {
    if (branch->erasing.probability != before->erasing.probability)
        return REFUSE(step, error, "can't hold RandomErasing; put that behind it, with its own p");
    if (branch->channels != merged->channels)
        return REFUSE(step, error, "would leave only some images gray; use num_output_channels=3");
    bool is_alike = branch->dtype == merged->dtype;
    for (int channel = 0; channel < LIMIT_BANDS; channel++)
        is_alike &= branch->scale[channel] == merged->scale[channel] &&
                    branch->bias[channel] == merged->bias[channel];
    if (!is_alike)
        return REFUSE(step, error, "would cast or normalise only some images; do that behind it");
    if (branch->boxes.numbers != merged->boxes.numbers ||
        branch->boxes.in_fractions != merged->boxes.in_fractions)
        return REFUSE(step, error, "would convert only some samples' boxes; do that behind it");
    merged->has_fractions |= branch->has_fractions;
    if (branch->size.width != merged->size.width || branch->size.height != merged->size.height)
        merged->size = (Size){0};
    merged->resizes = MAX(merged->resizes, branch->resizes);
    return true;
}

static bool merge_mixing(const Step *step, Mixing branch, double share, Mixing *merged,
                         Error *error) {
    if (branch.choice_count == 0)
        branch = (Mixing){.choice_count = 1, .choices = {{MIX_NONE, 0, 1}}};
    if (merged->choice_count + branch.choice_count > MIX_MAX_CHOICES)
        return REFUSE(step, error, "takes at most %d ways to mix", MIX_MAX_CHOICES);
    if (branch.class_count && merged->class_count && branch.class_count != merged->class_count)
        return REFUSE(step, error, "its num_classes differ; make them equal");
    merged->class_count = MAX(merged->class_count, branch.class_count);
    for (int i = 0; i < branch.choice_count; i++) {
        branch.choices[i].probability *= share;
        merged->choices[merged->choice_count++] = branch.choices[i];
    }
    return true;
}

static bool merge_choices(Container *self, Chain *chain, Error *error) {
    Step *step = &self->step;
    const Shape before = chain->shape;
    Mixing mixing = {0};
    bool mixes = false, has_steps = false, is_first = true;
    for (int i = 0; i < self->count; i++) {
        const Chain *branch = &self->branches[i];
        if (self->shares[i] == 0)
            continue;
        if (is_first)
            chain->shape = branch->shape;
        is_first = false;
        if (!merge_shape(step, &before, &branch->shape, &chain->shape, error))
            return false;
        mixes |= branch->shape.mixing.choice_count != before.mixing.choice_count;
        has_steps |= branch->first != NULL;
    }
    if (mixes && has_steps)
        return REFUSE(step, error, "can't choose between mixing batches and changing samples");
    for (int i = 0; mixes && i < self->count; i++)
        if (self->shares[i] > 0 &&
            !merge_mixing(step, self->branches[i].shape.mixing, self->shares[i], &mixing, error))
            return false;
    if (mixes)
        chain->shape.mixing = mixing;
    step->chance = has_steps ? 1 : 0; /* the shares hold all the randomness; 0 drops the step */
    return true;
}

static bool find_shares(Container *self, const Planner *planner, Error *error) {
    const Step *step = &self->step;
    int count = self->transforms->count;
    double total = self->p.count ? 0 : count;
    for (int i = 0; i < self->p.count; i++)
        total += self->p.at[i];
    if (total == 0 || (self->p.count && self->p.count != count))
        return REFUSE(step, error, "p needs a weight for each of the %d transforms, not all 0",
                      count);
    self->shares = arena_calloc(planner->arena, count, sizeof(double));
    for (int i = 0; i < count; i++)
        self->shares[i] = (self->p.count ? self->p.at[i] : 1) / total;
    return true;
}

static bool prepare_choice(Step *step, Planner *planner, Chain *chain, Error *error) {
    Container *self = (Container *)step;
    return find_shares(self, planner, error) &&
           add_branches(self, self->transforms->items, self->transforms->count, planner, chain,
                        error) &&
           merge_choices(self, chain, error);
}

/* A choice between the list and nothing. */
static bool prepare_random_apply(Step *step, Planner *planner, Chain *chain, Error *error) {
    Container *self = (Container *)step;
    Value choices[] = {*self->transforms, *self->transforms};
    choices[1].count = 0;
    self->shares = arena_calloc(planner->arena, 2, sizeof(double));
    self->shares[0] = step->chance;
    self->shares[1] = 1 - step->chance;
    return add_branches(self, choices, 2, planner, chain, error) &&
           merge_choices(self, chain, error);
}

/* The share that `place` lies in, where they lie end to end. */
static int share_at(const double *shares, int count, double place) {
    int chosen = 0;
    for (int i = 0; i < count && place >= 0; i++) {
        chosen = shares[i] > 0 ? i : chosen;
        place -= shares[i];
    }
    return chosen;
}

static bool apply_choice(const Step *step, View *view, Random *random, Error *error) {
    const Container *self = (const Container *)step;
    int chosen = share_at(self->shares, self->count, random_unit(random));
    return steps_run(self->branches[chosen].first, view, *random, error);
}

static bool prepare_order(Step *step, Planner *planner, Chain *chain, Error *error) {
    Container *self = (Container *)step;
    const Shape before = chain->shape;
    if (!add_branches(self, self->transforms->items, self->transforms->count, planner, chain,
                      error))
        return false;
    for (int i = 0; i < self->count; i++) {
        const Shape *branch = &self->branches[i].shape;
        if (branch->mixing.choice_count != before.mixing.choice_count)
            return REFUSE(step, error, "can't hold MixUp or CutMix, which come last");
        if (!merge_shape(step, &before, branch, &chain->shape, error))
            return false;
    }
    return true;
}

static bool apply_order(const Step *step, View *view, Random *random, Error *error) {
    const Container *self = (const Container *)step;
    int *order = arena_alloc(view->image.arena, self->count * sizeof *order);
    draw_order(random, order, self->count);
    for (int i = 0; i < self->count; i++)
        if (!steps_run(self->branches[order[i]].first, view, *random, error))
            return false;
    return true;
}

static bool prepare_subset(Step *step, Planner *planner, Chain *chain, Error *error) {
    Container *self = (Container *)step;
    if (!find_shares(self, planner, error))
        return false;
    int possible = 0;
    for (int i = 0; i < self->transforms->count; i++)
        possible += self->shares[i] > 0;
    if (self->taken > possible)
        return REFUSE(step, error, "can't take %d of %d transforms", self->taken, possible);
    return prepare_order(step, planner, chain, error);
}

static bool apply_subset(const Step *step, View *view, Random *random, Error *error) {
    const Container *self = (const Container *)step;
    size_t size = self->count * sizeof *self->shares;
    double *shares = memcpy(arena_alloc(view->image.arena, size), self->shares, size), left = 1;
    for (int i = 0; i < self->taken; i++) {
        int chosen = share_at(shares, self->count, fmax(left, 0) * random_unit(random));
        left -= shares[chosen];
        shares[chosen] = 0;
        if (!steps_run(self->branches[chosen].first, view, *random, error))
            return false;
    }
    return true;
}

const Operator CONTAINER_OPERATORS[] = {
    {"Compose", "Applies the transforms in order.",
     (const Parameter[]){{FIELD(Container, transforms), &TYPE_CHAIN}, {0}}, sizeof(Container),
     .prepare = prepare_compose},
    {"Identity", .help = "Changes nothing."},
    {"RandomApply", "Applies all of the transforms, or none.",
     (const Parameter[]){{CONTAINER_TRANSFORMS}, {CHANCE("0.5")}, {0}}, sizeof(Container),
     prepare_random_apply, .apply = apply_choice, .traits = ONLY_CHOOSES},
    {"RandomChoice", "Applies one of the transforms, with the weights p.",
     (const Parameter[]){
         {CONTAINER_TRANSFORMS},
         {FIELD(Container, p), &TYPE_NUMBERS, "None", NOT_NEGATIVE},
         {0},
     },
     sizeof(Container), prepare_choice, .apply = apply_choice, .traits = ONLY_CHOOSES},
    {"RandomSubset", "Applies count different ones of the transforms, drawn with the weights p.",
     (const Parameter[]){
         {CONTAINER_TRANSFORMS},
         {"count", offsetof(Container, taken), &TYPE_INTEGER, NOT_NEGATIVE},
         {FIELD(Container, p), &TYPE_NUMBERS, "None", NOT_NEGATIVE},
         {0},
     },
     sizeof(Container), prepare_subset, .apply = apply_subset, .traits = ONLY_CHOOSES},
    {"RandomOrder", "Applies the transforms in a random order.",
     (const Parameter[]){{CONTAINER_TRANSFORMS}, {0}}, sizeof(Container), prepare_order,
     .apply = apply_order, .traits = ONLY_CHOOSES},
    {0},
};
