#include "engine/worker/sample_cache.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, PART_ALIGNMENT = 8 };

struct SampleCache {
    Region region;
    int field_count;
    _Atomic uint64_t used;
    /* An entry is published only when it is whole, so a worker that dies loses only space. */
    _Atomic(const Datum *) entries[];
};

SampleCache *sample_cache_create(const Dataset *dataset, RegionSharing sharing, Error *error) {
    const Settings *settings = dataset->settings;
    const SourceInfo *source = source_info(dataset->source);
    uint64_t capacity = settings->workers.cache_size == SETTING_AUTO
                            ? machine_memory_available() / 2 / settings->workers.local_ranks
                            : MIN((uint64_t)settings->workers.cache_size, machine_memory_limit());
    uint64_t table_size =
        ROUND_UP(sizeof(SampleCache) + source->count * sizeof(void *), CACHE_LINE);
    uint64_t size = table_size + MIN(capacity, region_largest(sharing)) + ARENA_SLACK;
    Region region;
    if (!region_map(&region, size, sharing, "--cache decoded", error))
        return NULL;
    madvise(region.memory, size, MADV_HUGEPAGE);
    SampleCache *cache = (SampleCache *)region.memory;
    cache->region = region;
    cache->field_count = dataset_spec(dataset)->count;
    cache->used = table_size;
    return cache;
}

void sample_cache_destroy(SampleCache *cache) {
    if (!cache)
        return;
    Region region = cache->region;
    region_unmap(&region);
}

const Datum *sample_cache_find(const SampleCache *cache, uint64_t index) {
    return atomic_load_explicit(&cache->entries[index], memory_order_acquire);
}

bool sample_cache_has_room(const SampleCache *cache, uint64_t size) {
    return cache->used + size + ARENA_SLACK <= cache->region.size;
}

/* Runs twice: without memory to add up the size, then with it to copy. */
typedef struct {
    uint8_t *memory;
    uint64_t size;
} Packer;

static void *pack(Packer *packer, const void *data, size_t size) {
    uint8_t *copy = packer->memory && data ? packer->memory + packer->size : NULL;
    packer->size += data ? ROUND_UP(size, PART_ALIGNMENT) : 0;
    return copy ? memcpy(copy, data, size) : NULL;
}

static Image pack_image(Packer *packer, const Image *image) {
    Image copy = *image;
    copy.stride = (ptrdiff_t)(image->width * image_pixel_size(image));
    copy.pixels = packer->memory ? packer->memory + packer->size : NULL;
    packer->size += ROUND_UP(copy.stride * copy.height, PART_ALIGNMENT);
    for (int y = 0; copy.pixels && y < copy.height; y++)
        memcpy(image_row(&copy, y), image_row(image, y), copy.stride);
    return copy;
}

static const Datum *pack_entry(const SampleCache *cache, Packer *packer, const Datum *data) {
    Datum copies[SAMPLE_MAX_FIELDS];
    for (int i = 0; i < cache->field_count; i++) {
        Bytes bytes = data[i].bytes;
        copies[i] = (Datum){.in_fractions = data[i].in_fractions};
        if (data[i].pixels.pixels)
            copies[i].pixels = pack_image(packer, &data[i].pixels);
        else
            copies[i].bytes = (Bytes){pack(packer, bytes.data, bytes.size), bytes.size};
    }
    return pack(packer, copies, cache->field_count * sizeof *copies);
}

void sample_cache_add(SampleCache *cache, uint64_t index, const Datum *data) {
    Packer measure = {0};
    pack_entry(cache, &measure, data);
    uint64_t offset = cache->used;
    do {
        if (sample_cache_find(cache, index) ||
            offset + measure.size + ARENA_SLACK > cache->region.size)
            return;
    } while (!atomic_compare_exchange_weak(&cache->used, &offset, offset + measure.size));
    Packer packer = {.memory = cache->region.memory + offset};
    atomic_store_explicit(&cache->entries[index], pack_entry(cache, &packer, data),
                          memory_order_release);
}
