/* The order under --weights: each source is gone through in passes of its own, over the epochs. */
#pragma once

#include "base/random.h"
#include "sampler/index_list.h"
#include "sampler/mixture.h"
#include "source/source.h"

typedef struct MixedOrder MixedOrder;

/* `chosen`, unless empty, holds the samples that take part. */
MixedOrder *mixed_order_open(const OrderSettings *settings, const Source *source,
                             const IndexList *chosen, Error *error);
void mixed_order_close(MixedOrder *order);

/* An epoch's: --epoch-size, or the sum of the sizes. */
uint64_t mixed_order_length(const MixedOrder *order);
/* These count positions before --repeats. The index is -1 where the source is a stream. */
Draw mixed_order_draw(const MixedOrder *order, uint64_t epoch, uint64_t position);
int64_t mixed_order_index(const MixedOrder *order, uint64_t epoch, uint64_t position);
int64_t mixed_order_sibling(const MixedOrder *order, int64_t index, Random *random);

uint64_t mixed_order_fingerprint(const MixedOrder *order);
