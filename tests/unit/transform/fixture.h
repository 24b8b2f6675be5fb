/* Plans and runs transform text on pixels that the test makes. */
#pragma once

#include "support/plans.h"

/* For RGB images, with the machine's kernels, in LAYOUT_NHWC. */
PlanRequest request_for(const char *transform);

/* NULL after a failure. */
Plan *try_plan(const PlanRequest *request, Error *error);
PlanInfo info_of(const char *transform);

typedef PlanRunResult Result;

Image noise_image(Arena *arena, int width, int height, int channels);

/* On an image alone. Free the result's arena. */
bool try_run(const Plan *plan, const Image *image, Random random, Result *result);
/* The same, for a transform that must succeed. */
void run_transform(const char *transform, const Image *image, uint64_t seed, Result *result);
