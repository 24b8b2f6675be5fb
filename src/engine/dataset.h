/* What the settings make of a data set, before anything runs: read-only, and shared by workers. */
#pragma once

#include "source/source.h"
#include "transform/plan.h"

typedef struct {
    const Settings *settings;
    Source *source;
    Plan *plan;
    DecoderSettings decoding, mask_decoding;
} Dataset;

/* Borrows `settings`. `leave_finish` is PlanRequest's. Close it after a failure too. */
bool dataset_open(Dataset *dataset, const Settings *settings, bool leave_finish, Error *error);
void dataset_close(Dataset *dataset);

/* The stream that the transforms of the sample at this position draw from. */
static inline Random sample_random(uint64_t seed, uint64_t epoch, uint64_t position) {
    return random_branch(random_for(seed, RANDOM_SAMPLE, epoch), position);
}
