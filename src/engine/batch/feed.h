/* Decides what each batch holds, from an indexed source's order or from a stream. */
#pragma once

#include "engine/batch/slot.h"
#include "sampler/given_order.h"

typedef struct Feed Feed;

/* Starts at epoch 0, or behind --resume. With `order_is_given` it is over until feed_set_order. */
Feed *feed_open(const Dataset *dataset, bool order_is_given, Error *error);
void feed_close(Feed *feed);

uint32_t feed_most_rows(const Feed *feed);
/* Samples over all ranks, and batches on each; -1 where that isn't known ahead. */
int64_t feed_epoch_size(const Feed *feed);
int64_t feed_epoch_batches(const Feed *feed, uint64_t epoch);

/* The epoch of the batch that is dealt next. */
uint64_t feed_next_epoch(const Feed *feed);

typedef enum { FEED_DEALT, FEED_OVER, FEED_FAILED } FeedStatus;

/* Fills in the slot's rows, and its Batch but for the tensors. */
FeedStatus feed_deal(Feed *feed, const Slot *slot, Error *error);

/* Puts another sample into a faulty row, chosen by its position and `replacements`. */
void feed_replace(const Feed *feed, const Slot *slot, uint32_t number);

/* Chooses a partner of a row, by its position and the partner's `replacements`. */
void feed_choose_partner(const Feed *feed, const Slot *slot, uint32_t row, int number);

/* As their namesakes in engine/engine.h. */
bool feed_seek(Feed *feed, const char *state, Error *error);
void feed_seek_epoch(Feed *feed, uint64_t epoch);
bool feed_set_order(Feed *feed, const OrderRequest *request, Error *error);
int64_t feed_order_batches(const Feed *feed, const OrderRequest *request);
const int64_t *feed_classes(Feed *feed, int64_t *count, Error *error);
/* Right after feed_set_order: what rollover will carry into the next epoch. It lasts until the next
 * call of this. */
stoker_order feed_leftover(Feed *feed);
