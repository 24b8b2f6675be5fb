/* Counter-based random numbers. A stream is named by a path of numbers (seed, purpose, epoch,
 * position, view, operator), so no draw depends on which worker makes it, or when. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t key, counter;
} Random;

/* The first branch under the seed. The numbers are part of what a seed means. */
typedef enum {
    RANDOM_ORDER = 1,
    RANDOM_SAMPLE = 2,
    RANDOM_BATCH = 3,
    RANDOM_REPLACEMENT = 4,
    RANDOM_STREAM = 5,
    RANDOM_FINISH = 6,
    RANDOM_MIXTURE = 7,
    RANDOM_PASS = 8,
    RANDOM_BUCKETS = 9,
    RANDOM_PARTNERS = 10,
} RandomPurpose;

/* SplitMix64's finaliser: a bijection in which every bit depends on all. */
static inline uint64_t random_mix(uint64_t x) {
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

/* An independent stream, the same however many draws `parent` has made. */
static inline Random random_branch(Random parent, uint64_t name) {
    return (Random){random_mix(random_mix(parent.key + UINT64_C(0x632be59bd9b4e019)) + name), 0};
}

static inline Random random_for(uint64_t seed, RandomPurpose purpose, uint64_t epoch) {
    return random_branch(random_branch((Random){seed, 0}, purpose), epoch);
}

static inline uint64_t random_bits(Random *random) {
    return random_mix(random->key + ++random->counter * UINT64_C(0x9e3779b97f4a7c15));
}

/* In [0, 1). */
static inline double random_unit(Random *random) {
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}

static inline double random_uniform(Random *random, double low, double high) {
    return low + (high - low) * random_unit(random);
}

/* In [0, count). The bias is under count / 2^64. */
static inline uint64_t random_below(Random *random, uint64_t count) {
    return (uint64_t)((unsigned __int128)random_bits(random) * count >> 64);
}

/* Mean 0, deviation 1. */
double random_normal(Random *random);
/* Beta(alpha, alpha), for alpha > 0. */
double random_beta(Random *random, double alpha);
/* `count` shares that add up to 1, from Dirichlet(alpha, ..., alpha). */
void random_shares(Random *random, double alpha, double *shares, int count);
