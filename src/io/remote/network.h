/* What all requests of one run share, over its threads. Forked workers inherit it as it is then. */
#pragma once

#include "io/remote/disk_cache.h"
#include "io/remote/key_process.h"
#include "io/remote/redirects.h"

typedef struct Network {
    DiskCache *cache; /* or NULL */
    KeyProcess *keys;
    SharedTargets *targets;
} Network;

/* It opens nothing yet. A `cache_size` of 0 is none. */
Network *network_create(uint64_t cache_size);
void network_destroy(Network *network);

static inline DiskCache *network_cache(const Network *network) {
    return network ? network->cache : NULL;
}
