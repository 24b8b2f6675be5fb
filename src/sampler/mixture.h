/* Which source each position of an epoch draws from under --weights: a pure function.
 *
 * Each epoch gives every source a whole number of draws, and what rounding takes is made up in
 * later ones. A source's draws are spread evenly over the epoch, but at no fixed period, which
 * would tie sources to ranks. */
#pragma once

#include "config/settings.h"

typedef struct Mixture Mixture;

typedef struct {
    size_t source;
    uint64_t number; /* of the source's draws before this one, since epoch 0 */
} Draw;

/* `settings->weights` has `count` shares, and an epoch `length` positions, not 0. */
Mixture *mixture_create(const OrderSettings *settings, size_t count, uint64_t length);
void mixture_destroy(Mixture *mixture);

/* Past the length, the epoch's positions begin again. */
Draw mixture_draw(const Mixture *mixture, uint64_t epoch, uint64_t position);

uint64_t mixture_fingerprint(const Mixture *mixture);
