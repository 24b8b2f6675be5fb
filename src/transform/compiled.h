/* What compile.c makes of a transform list, and run.c carries out. */
#pragma once

#include "transform/plan.h"
#include "transform/registry.h"

typedef struct {
    const Step *steps;
    Store store; /* of its photos, but for the destination and flips */
    BoxFormat boxes;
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

/* One call of plan_run. */
struct PlanRun {
    const Plan *plan;
    const PlanInput *input;
    PlanOutput *output;
    int partners_taken;
};

/* The sample or a partner, before any step. */
View plan_start_view(PlanRun *run, PlanSample opened, Arena *arena);
