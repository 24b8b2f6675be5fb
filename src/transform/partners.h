/* Lets an operator combine its sample with further ones, its partners. Each has been through the
 * steps before that operator, with draws of its own. */
#pragma once

#include "transform/planner.h"

typedef struct {
    const Step *step;
    const Step **earlier;
    int earlier_count;
} PartnerPlan;

/* For `prepare`: the step may take `count` partners for each sample. */
bool partners_plan(const Step *step, int count, Planner *planner, const Chain *chain,
                   PartnerPlan *plan, Error *error);

/* For `apply`: the next partner of `view`, in the same arena. It takes one draw. */
bool partners_take(const PartnerPlan *plan, const View *view, Random *random, View *partner,
                   Error *error);
