/* The text of a batch's `state`: a place, and what must be unchanged for it to mean the same.
 *
 * Version 1 is "s1-EPOCH-POSITION-BATCH-SHUFFLE-SEED-SOURCE-ORDER-CHECK" in hexadecimal, where
 * SEED, SOURCE and ORDER are the low 32 bits of hashes, and CHECK hashes all before it.
 *
 * Version 2 differs only in that SOURCE also hashes the guard's `content`. It is written where
 * there is one, and both versions are read.
 *
 * With buckets BATCH alone is the place in the epoch, and POSITION is the rows of a full step. */
#pragma once

#include "sampler/steps.h"

enum { STATE_SIZE = 96 };

typedef struct {
    uint64_t seed, source, order;
    uint64_t content; /* a hash of bytes, where `source` says nothing of the data; else 0 */
    uint64_t buckets, step_size; /* a hash of what decides the steps, and B x W; or both 0 */
    bool shuffle;
} StateGuard;

void state_write(Place place, const StateGuard *guard, char text[STATE_SIZE]);
/* The error says what differs. */
bool state_read(const char *text, const StateGuard *guard, Place *place, Error *error);
/* Also takes "EPOCH:BATCH", for the place of that batch under `rules`, or else the epoch's end. */
bool state_find(const char *text, const StateGuard *guard, const StepRules *rules, Place *place,
                Error *error);
