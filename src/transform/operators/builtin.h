/* The built-in operators, a table a file. Each ends with a NULL name. */
#pragma once

#include "transform/planner.h"

extern const Operator BATCH_OPERATORS[];
extern const Operator BOX_OPERATORS[];
extern const Operator COLOR_OPERATORS[];
extern const Operator CONTAINER_OPERATORS[];
extern const Operator CROP_OPERATORS[];
extern const Operator DEGRADE_OPERATORS[];
extern const Operator FIT_OPERATORS[];
extern const Operator POLICY_OPERATORS[];
extern const Operator RESIZE_OPERATORS[];
extern const Operator TENSOR_OPERATORS[];
extern const Operator TIMM_OPERATORS[];
extern const Operator VIEW_OPERATORS[];
extern const Operator WARP_OPERATORS[];
extern const Operator YOLO_OPERATORS[];

extern const ParameterType TYPE_PADDING_MODE; /* PadMode */

/* Fills `border` for an operator that pads in that mode. */
bool plan_padding(const Step *step, const Planner *planner, const Chain *chain, PadMode mode,
                  const Fill *fill, Border *border, Error *error);

/* The longest side that an argument may ask for. */
enum { LONGEST_SIDE = 1 << 16 };

/* Limits for a Parameter. */
#define SIDE .min = 1, .max = LONGEST_SIDE
#define POSITIVE .min = 1e-6, .max = INFINITY
#define NOT_NEGATIVE .min = 0, .max = INFINITY
#define FRACTION .min = 0, .max = 1

/* Where `kept` pixels start in the middle of `length`. A crop rounds half to even; padding puts the
 * odd pixel last. */
static inline int centered(int length, int kept) {
    return kept <= length ? (int)rint((length - kept) / 2.0) : (length - kept) / 2;
}

static inline double draw_from(Random *random, Range range) {
    return random_uniform(random, range.low, range.high);
}

static inline bool draw_chance(Random *random, double chance) {
    return random_unit(random) < chance;
}

/* -1 or 1. */
static inline double draw_sign(Random *random) {
    return draw_chance(random, 0.5) ? -1 : 1;
}

/* From 0 to `highest`, both included. */
static inline int draw_up_to(Random *random, int highest) {
    return (int)random_below(random, (uint64_t)highest + 1);
}

/* Fills `order` with a permutation of 0 to count - 1. */
static inline void draw_order(Random *random, int *order, int count) {
    for (int i = 0; i < count; i++) {
        int other = draw_up_to(random, i);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
}

/* For an operator that may flip: refuses key points whose sides are not known. */
bool prepare_mirror(Step *step, Planner *planner, Chain *chain, Error *error);
