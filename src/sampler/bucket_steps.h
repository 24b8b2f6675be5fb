/* Cuts epochs into steps whose rows, on all ranks, share a bucket. Each bucket takes its samples in
 * the epoch's order, and they keep their positions, so no draw depends on the batch size.
 *
 * Unlike sampler/steps.h it goes through a whole epoch first, and holds 8 bytes a sample. A place
 * is an epoch and a batch's number. */
#pragma once

#include "sampler/steps.h"

typedef struct BucketSteps BucketSteps;

typedef struct {
    const OrderSettings *settings;
    const StepRules *rules; /* call bucket_steps_forget when they or the order change */
    int bucket_count;
    int (*bucket_at)(const void *context, uint64_t epoch, uint64_t position);
    const void *context;
} BucketedOrder;

/* Borrows what `order` points to. */
BucketSteps *bucket_steps_create(BucketedOrder order);
void bucket_steps_destroy(BucketSteps *steps);
void bucket_steps_forget(BucketSteps *steps);

/* Makes `epoch` the one that the functions below speak of. It fails if that has no step. */
bool bucket_steps_plan(BucketSteps *steps, uint64_t epoch, Error *error);
uint64_t bucket_steps_count(const BucketSteps *steps);
GlobalStep bucket_step_at(const BucketSteps *steps, uint64_t number, int *bucket);
Position bucket_step_position(const BucketSteps *steps, const GlobalStep *step, uint32_t row);
/* The samples that no step takes, by `number` from 0; past the last, one that isn't valid. */
Position bucket_steps_unused(const BucketSteps *steps, uint64_t number);

/* The steps of any epoch, which it may have to plan; -1 if that fails. */
int64_t bucket_steps_in_epoch(BucketSteps *steps, uint64_t epoch);
