#include "engine/worker/sample_cache.h"

#include <stdatomic.h>

enum { PART_ALIGNMENT = 8 };

struct SampleCache {
    CacheMemory *memory;
    int field_count;
    _Atomic(const Datum *) entries[];
};

uint64_t sample_cache_table_size(const Dataset *dataset) {
    return sizeof(SampleCache) + source_info(dataset->source)->count * sizeof(void *);
}

SampleCache *sample_cache_create(const Dataset *dataset, CacheMemory *memory) {
    SampleCache *cache = cache_memory_take(memory, sample_cache_table_size(dataset));
    cache->memory = memory;
    cache->field_count = dataset_spec(dataset)->count;
    return cache;
}

const Datum *sample_cache_find(const SampleCache *cache, uint64_t index) {
    return atomic_load_explicit(&cache->entries[index], memory_order_acquire);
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
        Bytes bytes = data[i].bytes, outlines = data[i].outlines;
        copies[i] = (Datum){.outlines = {pack(packer, outlines.data, outlines.size), outlines.size},
                            .in_fractions = data[i].in_fractions};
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
    if (sample_cache_find(cache, index))
        return;
    Packer packer = {.memory = cache_memory_take(cache->memory, measure.size)};
    if (packer.memory)
        atomic_store_explicit(&cache->entries[index], pack_entry(cache, &packer, data),
                              memory_order_release);
}
