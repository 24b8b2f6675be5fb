/* The one budget, --cache-size, from which all that workers keep between epochs is taken. It fills
 * once and nothing is given back, which under a shuffle hits as often as any other rule. There are
 * no locks: a cache takes memory, fills it, and only then publishes it, so a worker that dies loses
 * only space. */
#pragma once

#include "ring/region.h"

typedef struct CacheMemory CacheMemory;

/* Before any fork: every worker then has it at one address, and so it may hold pointers. */
CacheMemory *cache_memory_create(uint64_t capacity, RegionSharing sharing, Error *error);
/* In memory that the caller owns. What an earlier engine has left there with the same `purpose`
 * stays, and `*root` is then what that one set it to, or else NULL. Gives NULL for another purpose.
 */
CacheMemory *cache_memory_adopt(uint8_t *start, uint64_t size, uint64_t capacity, uint64_t purpose,
                                void ***root);
void cache_memory_destroy(CacheMemory *memory);

/* Whether so many more bytes would fit now. */
bool cache_memory_has_room(const CacheMemory *memory, uint64_t size);
/* Zeroed, aligned to 8 and followed by ARENA_SLACK readable bytes; NULL if it doesn't fit. */
void *cache_memory_take(CacheMemory *memory, uint64_t size);
uint64_t cache_memory_used(const CacheMemory *memory);
