/* --cache decoded: whole samples, decoded, shared by all workers. It fills once and never evicts,
 * which under a shuffle hits as often as any other rule. */
#pragma once

#include "engine/dataset.h"
#include "ring/region.h"

typedef struct SampleCache SampleCache;

/* Before any fork: entries point into the cache, which every worker then has at one address. */
SampleCache *sample_cache_create(const Dataset *dataset, RegionSharing sharing, Error *error);
void sample_cache_destroy(SampleCache *cache);

/* The sample's fields; NULL if it isn't there. */
const Datum *sample_cache_find(const SampleCache *cache, uint64_t index);

/* Whether so many more bytes would fit now. */
bool sample_cache_has_room(const SampleCache *cache, uint64_t size);
/* Copies the fields in, if they fit. Pixels must be decoded. */
void sample_cache_add(SampleCache *cache, uint64_t index, const Datum *data);
