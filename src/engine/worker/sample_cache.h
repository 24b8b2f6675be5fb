/* --cache decoded: whole samples, decoded, shared by all workers. It fills once and never evicts,
 * which under a shuffle hits as often as any other rule. */
#pragma once

#include "ring/region.h"
#include "source/source.h"

typedef struct {
    Sample sample; /* its `pixels` are the decoded image */
    Image mask;    /* `pixels` is NULL without one */
} DecodedSample;

typedef struct SampleCache SampleCache;

/* Before any fork: entries point into the cache, which every worker then has at one address. */
SampleCache *sample_cache_create(const Settings *settings, const SourceInfo *source,
                                 RegionSharing sharing, Error *error);
void sample_cache_destroy(SampleCache *cache);

/* NULL if it isn't there. */
const DecodedSample *sample_cache_find(const SampleCache *cache, uint64_t index);

/* Whether so many more bytes would fit now. */
bool sample_cache_has_room(const SampleCache *cache, uint64_t size);
/* Copies it in, if it fits. */
void sample_cache_add(SampleCache *cache, uint64_t index, const DecodedSample *decoded);
