/* Keeps the shortcuts that decoders find, for each file of each sample, shared by all workers. */
#pragma once

#include "engine/dataset.h"
#include "engine/stages.h"
#include "engine/worker/cache_memory.h"

/* It lies in its CacheMemory, and ends with that. */
typedef struct ShortcutCache ShortcutCache;

/* NULL where the samples have no pixels, or the memory has no room for a table of them. */
ShortcutCache *shortcut_cache_create(const Dataset *dataset, CacheMemory *memory);
ShortcutUses shortcut_cache_uses(const ShortcutCache *cache);

typedef struct ShortcutEntry ShortcutEntry;

/* One file, from before its pixels are read until after. Zeroed where nothing is to be kept. */
typedef struct {
    Decoder *decoder;
    _Atomic(ShortcutEntry *) *place;
    uint64_t file_hash;
} ShortcutVisit;

/* Gives the decoder, which has just opened `file`, what is kept for those very bytes; or, if there
 * is room, has it start a shortcut. */
ShortcutVisit shortcut_cache_lend(ShortcutCache *cache, uint64_t index, int field, Decoder *decoder,
                                  Bytes file);
/* Keeps what the decoder has found since, if it fits. */
void shortcut_cache_collect(ShortcutCache *cache, const ShortcutVisit *visit);
