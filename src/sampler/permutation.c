#include "sampler/permutation.h"

#include "base/macros.h"

/* A Feistel network on a few bits is measurably uneven, so small counts get a wider one. */
enum { LEAST_BITS = 6, ROUNDS = 8 };

uint64_t permute(Random key, uint64_t position, uint64_t count) {
    if (count < 2)
        return 0;
    int bits = MAX(64 - __builtin_clzll(count - 1), LEAST_BITS);
    int low_bits = bits / 2;
    uint64_t low_mask = (UINT64_C(1) << low_bits) - 1;
    uint64_t high_mask = (UINT64_C(1) << (bits - low_bits)) - 1;
    /* Walking on until the value is in range again makes a permutation of the smaller set. */
    do {
        Random round_keys = key;
        uint64_t low = position & low_mask;
        uint64_t high = position >> low_bits;
        for (int round = 0; round < ROUNDS; round += 2) {
            uint64_t round_key = random_bits(&round_keys);
            high = (high + random_mix(round_key + low)) & high_mask;
            low = (low + random_mix(~round_key + high)) & low_mask;
        }
        position = high << low_bits | low;
    } while (position >= count);
    return position;
}
