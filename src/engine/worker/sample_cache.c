#include "engine/worker/sample_cache.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, PART_ALIGNMENT = 8 };

struct SampleCache {
    Region region;
    size_t labels_size;
    bool keeps_bytes;
    _Atomic uint64_t used;
    /* An entry is published only when it is whole, so a worker that dies loses only space. */
    _Atomic(const DecodedSample *) entries[];
};

SampleCache *sample_cache_create(const Settings *settings, const SourceInfo *source,
                                 RegionSharing sharing, Error *error) {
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
    cache->labels_size = MAX(source->label_width, 1) * sizeof(float);
    cache->keeps_bytes = settings->transform.emit.bytes != NULL;
    cache->used = table_size;
    return cache;
}

void sample_cache_destroy(SampleCache *cache) {
    if (!cache)
        return;
    Region region = cache->region;
    region_unmap(&region);
}

const DecodedSample *sample_cache_find(const SampleCache *cache, uint64_t index) {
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
    copy.stride = (ptrdiff_t)image->width * image->channels;
    copy.pixels = packer->memory && image->pixels ? packer->memory + packer->size : NULL;
    packer->size += ROUND_UP(copy.stride * copy.height, PART_ALIGNMENT);
    for (int y = 0; copy.pixels && y < copy.height; y++)
        memcpy(image_row(&copy, y), image_row(image, y), copy.stride);
    return copy;
}

static const DecodedSample *pack_entry(const SampleCache *cache, Packer *packer,
                                       DecodedSample entry) {
    Sample *sample = &entry.sample;
    sample->pixels = pack_image(packer, &sample->pixels);
    entry.mask = pack_image(packer, &entry.mask);
    sample->data = cache->keeps_bytes ? sample->data : (Bytes){0};
    sample->data.data = pack(packer, sample->data.data, sample->data.size);
    sample->key.data = pack(packer, sample->key.data, sample->key.size);
    for (Bytes *field = sample->fields; field < sample->fields + LIMIT_FIELDS; field++)
        field->data = pack(packer, field->data, field->size);
    sample->labels = pack(packer, sample->labels, cache->labels_size);
    sample->boxes = pack(packer, sample->boxes, sample->box_count * sizeof(Box));
    return pack(packer, &entry, sizeof entry);
}

void sample_cache_add(SampleCache *cache, uint64_t index, const DecodedSample *decoded) {
    Packer measure = {0};
    pack_entry(cache, &measure, *decoded);
    uint64_t offset = cache->used;
    do {
        if (sample_cache_find(cache, index) ||
            offset + measure.size + ARENA_SLACK > cache->region.size)
            return;
    } while (!atomic_compare_exchange_weak(&cache->used, &offset, offset + measure.size));
    Packer packer = {.memory = cache->region.memory + offset};
    atomic_store_explicit(&cache->entries[index], pack_entry(cache, &packer, *decoded),
                          memory_order_release);
}
