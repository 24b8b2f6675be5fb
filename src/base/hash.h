/* XXH3. Its values are stored in indexes and in `state`, so the function never changes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Passing one result as the next `seed` hashes several pieces. */
uint64_t hash_bytes(const void *data, size_t size, uint64_t seed);
