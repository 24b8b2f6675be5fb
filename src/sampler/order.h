/* Which sample stands at each position of an epoch's order over all ranks: a pure function. */
#pragma once

#include "base/random.h"
#include "sampler/index_list.h"
#include "sampler/mixture.h"
#include "source/source.h"

typedef struct Order Order;

/* From --sampler or --batch-sampler, --weights, --shuffle, --seed and --repeats. */
Order *order_open(const OrderSettings *settings, const Source *source, Error *error);
void order_close(Order *order);

/* The length of one pass, which is an epoch's unless --epoch-size is set. */
uint64_t order_length(const Order *order);
/* Any position is valid: past the length, another pass begins. */
int64_t order_index(const Order *order, uint64_t epoch, uint64_t position);

/* Under --weights: the source of a position, whose index is -1 where that is a stream. */
Draw order_draw(const Order *order, uint64_t epoch, uint64_t position);
/* Likewise: any sample of the order that comes from the same source as the one at `index`. */
int64_t order_sibling(const Order *order, int64_t index, Random *random);

/* The list behind the order; empty if there is none. */
const IndexList *order_list(const Order *order);
/* Of all that decides the order, but for the source, the seed and --shuffle. */
uint64_t order_fingerprint(const Order *order);
