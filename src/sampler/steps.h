/* Cuts epochs into steps, and a step into one batch for each rank. Pure arithmetic on positions. */
#pragma once

#include "config/settings.h"

typedef struct {
    uint64_t epoch_size;
    uint64_t batch_size, rank, world_size;
    LastBatch last_batch;
    uint64_t batch_count;      /* not 0: the batches are listed, and dealt to the ranks in turn */
    const int64_t *batch_ends; /* theirs; only step_at reads them */
} StepRules;

/* Where the next step begins. It is the same on all ranks, and holds for any rules. */
typedef struct {
    uint64_t epoch, position;
    uint64_t batch; /* the next batch's number, if it belongs to this epoch */
} Place;

typedef struct {
    uint64_t epoch, number;
    uint32_t rows; /* on this rank */
    bool ends_epoch;
    Place after;
    /* For step_position. */
    uint64_t first_epoch, first, stride;
    bool is_filler;
} GlobalStep;

/* What a row holds. All its random draws follow from `epoch` and `position`. */
typedef struct {
    uint64_t epoch, position;
    bool valid;
} Position;

/* Refuses rules under which an epoch would have no batch. The functions below need that. */
bool steps_check(const StepRules *rules, Error *error);

GlobalStep step_at(const StepRules *rules, Place place);
Position step_position(const StepRules *rules, const GlobalStep *step, uint32_t row);

/* Under rollover an epoch's first step begins in the epoch before. */
Place steps_epoch_start(const StepRules *rules, uint64_t epoch);
uint64_t steps_in_epoch(const StepRules *rules, uint64_t epoch);
/* Going on from `place`, the first position that no step of its epoch takes. */
uint64_t steps_unused_from(const StepRules *rules, Place place);
