/* Plans and runs transform text on pixels that the test makes. */
#pragma once

#include "transform/plan.h"

/* For RGB images, with the machine's kernels, in LAYOUT_NHWC. */
PlanRequest request_for(const char *transform);

/* NULL after a failure. */
Plan *try_plan(const PlanRequest *request, Error *error);
PlanInfo info_of(const char *transform);

typedef struct {
    Arena arena;
    PlanOutput output;
    Image views[LIMIT_VIEWS]; /* for float types, only the size and `pixels` hold */
    Error error;
} Result;

Image noise_image(Arena *arena, int width, int height, int channels);

/* `input` needs only its random stream, and any mask and boxes. Free the result's arena. */
bool try_run(const Plan *plan, const Image *image, PlanInput input, Result *result);
/* The same, for a transform that must succeed on an image alone. */
void run_transform(const char *transform, const Image *image, uint64_t seed, Result *result);
