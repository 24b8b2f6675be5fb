/* The streams among the sources of a mixture, as one rank reads them. Each goes on from epoch to
 * epoch, and starts over at its end. Going back, or resuming, reads at most two passes again.
 *
 * Ranks split a stream's shards once and for all. A stream of one shard is read whole by every
 * rank, so that its records are a function of the position. */
#pragma once

#include "engine/batch/slot.h"
#include "sampler/order.h"

typedef struct MixedStreams MixedStreams;

/* Borrows all three. */
MixedStreams *mixed_streams_open(const Settings *settings, const Source *source, const Order *order,
                                 Error *error);
void mixed_streams_close(MixedStreams *streams);

/* Gives a record to each row without an index of the step at `place`, and the slot its spares. */
bool mixed_streams_deal(MixedStreams *streams, const StepRules *rules, Place place,
                        const Slot *slot, Error *error);
