#include "engine/worker/cache_memory.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "base/arena.h"

enum { CACHE_LINE = 64, ALIGNMENT = 8 };

struct CacheMemory {
    Region region;
    uint64_t capacity, purpose;
    void *root;
    _Atomic uint64_t used;
    alignas(CACHE_LINE) uint8_t bytes[];
};

CacheMemory *cache_memory_create(uint64_t capacity, RegionSharing sharing, Error *error) {
    Region region;
    if (!region_map(&region, sizeof(CacheMemory) + capacity + ARENA_SLACK, sharing, "the cache",
                    error))
        return NULL;
    madvise(region.memory, region.size, MADV_HUGEPAGE);
    CacheMemory *memory = (CacheMemory *)region.memory;
    memory->region = region;
    memory->capacity = capacity;
    return memory;
}

CacheMemory *cache_memory_adopt(uint8_t *start, uint64_t size, uint64_t capacity, uint64_t purpose,
                                void ***root) {
    CacheMemory *memory = (CacheMemory *)start;
    if (!memory->capacity) {
        memory->purpose = purpose;
        memory->capacity = MIN(capacity, size - sizeof *memory - ARENA_SLACK);
    }
    *root = &memory->root;
    return memory->purpose == purpose ? memory : NULL;
}

void cache_memory_destroy(CacheMemory *memory) {
    if (!memory)
        return;
    Region region = memory->region;
    region_unmap(&region);
}

bool cache_memory_has_room(const CacheMemory *memory, uint64_t size) {
    return memory->used + ROUND_UP(size, ALIGNMENT) <= memory->capacity;
}

void *cache_memory_take(CacheMemory *memory, uint64_t size) {
    size = ROUND_UP(size, ALIGNMENT);
    uint64_t offset = memory->used;
    do {
        if (offset + size > memory->capacity)
            return NULL;
    } while (!atomic_compare_exchange_weak(&memory->used, &offset, offset + size));
    return memory->bytes + offset;
}

uint64_t cache_memory_used(const CacheMemory *memory) {
    return memory->used;
}
