/* The end of a plan, for the fields that have an item for each box. */
#pragma once

#include "transform/plan.h"
#include "transform/view/view.h"

/* Places each of them for the objects that view `number` still has. */
bool store_objects(const Plan *plan, const PlanInput *input, int number, const View *view,
                   Error *error);
