/* --cache decoded: whole samples, decoded, shared by all workers. */
#pragma once

#include "engine/dataset.h"
#include "engine/worker/cache_memory.h"

/* It lies in its CacheMemory, and ends with that. */
typedef struct SampleCache SampleCache;

/* What an empty one takes. `memory` must have room for that. */
uint64_t sample_cache_table_size(const Dataset *dataset);
SampleCache *sample_cache_create(const Dataset *dataset, CacheMemory *memory);

/* The sample's fields; NULL if it isn't there. */
const Datum *sample_cache_find(const SampleCache *cache, uint64_t index);

/* Copies the fields in, if they fit. Pixels must be decoded. */
void sample_cache_add(SampleCache *cache, uint64_t index, const Datum *data);
