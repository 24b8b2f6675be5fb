/* What plan.c makes of a transform list, and run.c carries out. */
#pragma once

#include "transform/registry.h"

typedef struct {
    const Step *steps;
    Store store; /* of its photos, but for the destination and flips */
} ViewPlan;

struct Plan {
    PlanInfo info;
    SimdLevel simd;
    SampleSpec sample;
    BucketList buckets;
    bool resizes_to_bucket;
    const Step *shared_steps; /* those before the views */
    ViewPlan views[LIMIT_VIEWS];
    OperatorTable operators;
    Arena arena;
};
