#include "engine/worker/shortcut_cache.h"

#include <stdatomic.h>

#include "base/hash.h"

/* Published bytes never change. Points are added after them, and published by their size. */
struct ShortcutEntry {
    uint64_t file_hash;
    size_t baseline_size, all_points_size;
    _Atomic size_t points_size;
    atomic_bool is_growing; /* if its worker dies, it stays set, and the entry stays as it is */
    uint8_t bytes[];        /* the baseline file, then the points */
};

/* Decoders read past a file's end, where no other worker may be writing. */
static size_t points_offset(size_t baseline_size) {
    return baseline_size ? baseline_size + ARENA_SLACK : 0;
}

struct ShortcutCache {
    CacheMemory *memory;
    uint64_t first_place[SAMPLE_MAX_FIELDS]; /* for each field of pixels */
    _Atomic(ShortcutEntry *) *places;
    _Atomic uint64_t point_uses, baseline_uses;
};

ShortcutCache *shortcut_cache_create(const Dataset *dataset, CacheMemory *memory) {
    const SampleSpec *spec = dataset_spec(dataset);
    ShortcutCache plan = {.memory = memory};
    uint64_t places = 0;
    for (int i = 0; i < spec->count; i++) {
        plan.first_place[i] = places;
        places += field_is_pixels(&spec->fields[i]) ? source_info(dataset->source)->count : 0;
    }
    ShortcutCache *cache =
        places ? cache_memory_take(memory, sizeof plan + places * sizeof *plan.places) : NULL;
    if (cache) {
        plan.places = (void *)(cache + 1);
        *cache = plan;
    }
    return cache;
}

ShortcutUses shortcut_cache_uses(const ShortcutCache *cache) {
    return (ShortcutUses){cache->point_uses, cache->baseline_uses};
}

static ShortcutEntry *entry_for(const ShortcutVisit *visit) {
    ShortcutEntry *entry = *visit->place;
    return entry && entry->file_hash == visit->file_hash ? entry : NULL;
}

static void lend_entry(ShortcutCache *cache, const ShortcutEntry *entry, Decoder *decoder) {
    Shortcut kept = {{entry->bytes, entry->baseline_size},
                     {entry->bytes + points_offset(entry->baseline_size), entry->points_size},
                     entry->all_points_size};
    decoder_take_shortcut(decoder, &kept);
    Shortcut taken = decoder_shortcut(decoder);
    if (taken.points.size)
        cache->point_uses++;
    if (taken.baseline.size)
        cache->baseline_uses++;
}

ShortcutVisit shortcut_cache_lend(ShortcutCache *cache, uint64_t index, int field, Decoder *decoder,
                                  Bytes file) {
    ShortcutVisit visit = {decoder, &cache->places[cache->first_place[field] + index], 0};
    size_t size = decoder_likely_shortcut_size(decoder);
    bool has_room = cache_memory_has_room(cache->memory, sizeof(ShortcutEntry) + size);
    if (size == 0 || (!has_room && !*visit.place))
        return (ShortcutVisit){0};
    visit.file_hash = hash_bytes(file.data, file.size, 0);
    const ShortcutEntry *entry = entry_for(&visit);
    if (entry)
        lend_entry(cache, entry, decoder);
    else if (has_room)
        decoder_take_shortcut(decoder, NULL);
    return entry || has_room ? visit : (ShortcutVisit){0};
}

static void add_points(ShortcutEntry *entry, Bytes points) {
    if (points.size <= entry->points_size || points.size > entry->all_points_size ||
        atomic_exchange(&entry->is_growing, true))
        return;
    size_t known = entry->points_size;
    if (known < points.size) {
        memcpy(entry->bytes + points_offset(entry->baseline_size) + known, points.data + known,
               points.size - known);
        entry->points_size = points.size;
    }
    entry->is_growing = false;
}

static void add_entry(ShortcutCache *cache, const ShortcutVisit *visit, Shortcut found) {
    ShortcutEntry *entry = cache_memory_take(
        cache->memory, sizeof *entry + points_offset(found.baseline.size) + found.all_points_size);
    if (!entry)
        return;
    entry->file_hash = visit->file_hash;
    entry->baseline_size = found.baseline.size;
    entry->all_points_size = found.all_points_size;
    if (found.baseline.size)
        memcpy(entry->bytes, found.baseline.data, found.baseline.size);
    add_points(entry, found.points);
    *visit->place = entry;
}

void shortcut_cache_collect(ShortcutCache *cache, const ShortcutVisit *visit) {
    if (!visit->decoder)
        return;
    Shortcut found = decoder_shortcut(visit->decoder);
    ShortcutEntry *entry = entry_for(visit);
    if (entry)
        add_points(entry, found.points);
    else
        add_entry(cache, visit, found);
}
