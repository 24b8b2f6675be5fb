/* Shuffles that are computed, not stored: no memory, and no pause when an epoch begins. */
#pragma once

#include "base/random.h"

/* The element at `position` in the permutation of [0, count) that `key` picks. */
uint64_t permute(Random key, uint64_t position, uint64_t count);
