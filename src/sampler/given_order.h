/* One epoch's order as libstoker's caller gives it. */
#pragma once

#include <stoker/stoker.h>

#include "sampler/index_list.h"
#include "sampler/steps.h"

/* The arguments of stoker_follow_order, or with `is_final` those of stoker_set_order. */
typedef struct {
    uint64_t epoch;
    stoker_order order;
    const char *state; /* to continue after, or NULL */
    bool is_final;     /* --repeats, --epoch-size and --epochs don't apply */
} OrderRequest;

/* Empty when zeroed. */
typedef struct {
    IndexList list;
    uint64_t carried, repeats;
} GivenOrder;

/* The run's `rules` as they are for this order, of which only the counts are read. The epoch is
 * cut off from the next, so rollover becomes discard, and `batch_ends` is left to the caller. */
StepRules given_order_rules(StepRules rules, const OrderSettings *settings,
                            const OrderRequest *request);

/* Refuses an index outside the source, and batches that don't fit --batch-size. */
bool given_order_check(const stoker_order *order, uint64_t sample_count, uint64_t batch_size,
                       Error *error);

/* Replaces `given` with a copy of a checked order. Free its list. */
void given_order_store(GivenOrder *given, const OrderSettings *settings,
                       const OrderRequest *request);

int64_t given_order_index(const GivenOrder *given, uint64_t position);
