/* An operator is a schema, a function that runs once when the plan is made, and one that runs on
 * each sample. */
#pragma once

#include "base/random.h"
#include "transform/finish.h"
#include "transform/schema.h"
#include "transform/view/view.h"

typedef struct Operator Operator;
typedef struct Planner Planner;
typedef struct Chain Chain;

/* One use of an operator. It is the first member of the struct that the arguments are read into. */
typedef struct Step {
    const Operator *op;
    const Value *call;
    double chance;   /* that it applies to a sample */
    uint32_t number; /* names its random stream */
    const struct Step *next;
} Step;

/* torchvision's `p`. */
#define CHANCE(fallback) "p", offsetof(Step, chance), &TYPE_NUMBER, fallback, .max = 1

typedef enum {
    NEEDS_COLORS = 1,      /* its result on normalised values isn't that on pixels */
    MOVES_ONLY_PHOTOS = 2, /* so other pixels and boxes would be left behind */
    ONLY_BOXES = 4,        /* it changes no pixel */
    /* With one of the next three it leaves its work pending on the canvas, so a GPU can do it. */
    CROPS_OR_FLIPS = 8,
    RESIZES = 16,      /* once, and may crop */
    ONLY_CHOOSES = 32, /* among the operators that it holds */
    KEEPS_VALUES = 64, /* it only moves whole pixels */
} OperatorTraits;

struct Operator {
    const char *name;
    const char *help; /* one line */
    const Parameter *parameters;
    size_t step_size; /* 0 for a bare Step */
    /* Checks the arguments together, and brings the chain's shape up to date. May be NULL. */
    bool (*prepare)(Step *step, Planner *planner, Chain *chain, Error *error);
    /* One of these two, or neither if there is nothing to do for each sample. `paint` changes one
     * photo, and is called for each of the view's with the same draws. */
    bool (*apply)(const Step *step, View *view, Random *random, Error *error);
    bool (*paint)(const Step *step, Canvas *canvas, Random *random, Error *error);
    unsigned traits;
    int version; /* rises when the same seed gives other bytes; the first may leave it 0 */
};

static inline bool step_run(const Step *step, View *view, Random random, Error *error) {
    if (step->op->apply)
        return step->op->apply(step, view, &random, error);
    for (int i = 0; i <= view->layer_count; i++) {
        Canvas *photo = view_photo(view, i);
        Random same = random;
        if (photo && !step->op->paint(step, photo, &same, error))
            return false;
    }
    return true;
}

/* Runs the step, by its chance, on its own branch of `random`. */
static inline bool step_try(const Step *step, View *view, Random random, Error *error) {
    Random own = random_branch(random, step->number);
    return (step->chance < 1 && random_unit(&own) >= step->chance) ||
           step_run(step, view, own, error);
}

/* Tries `first` and the steps after it. */
static inline bool steps_run(const Step *first, View *view, Random random, Error *error) {
    for (const Step *step = first; step; step = step->next) {
        if (!step_try(step, view, random, error))
            return false;
    }
    return true;
}
