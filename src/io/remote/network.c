#include "io/remote/network.h"

#include <stdlib.h>

#include "base/memory.h"

Network *network_create(uint64_t cache_size) {
    Network *network = NEW(Network);
    *network = (Network){cache_size ? disk_cache_create(cache_size) : NULL, key_process_create(),
                         shared_targets_create()};
    return network;
}

void network_destroy(Network *network) {
    if (!network)
        return;
    disk_cache_destroy(network->cache);
    key_process_destroy(network->keys);
    shared_targets_destroy(network->targets);
    free(network);
}
