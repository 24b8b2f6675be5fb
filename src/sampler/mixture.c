#include "sampler/mixture.h"

#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/random.h"

typedef unsigned __int128 Wide;

enum { SHARE_BITS = 63, HASHED_BITS = 40 };

/* The sources are halved until one is left. Each halving errs by less than one draw. */
struct Mixture {
    size_t count;
    uint64_t length, seed;
    uint64_t shares[]; /* of the first half, in fixed point, by where the second begins */
};

static double halve(Mixture *mixture, const double *weights, size_t low, size_t high) {
    if (high - low == 1)
        return weights[low];
    size_t middle = (low + high) / 2;
    double first = halve(mixture, weights, low, middle);
    double total = first + halve(mixture, weights, middle, high);
    mixture->shares[middle] = total > 0 ? (uint64_t)ldexp(first / total, SHARE_BITS) : 0;
    return total;
}

Mixture *mixture_create(const OrderSettings *settings, size_t count, uint64_t length) {
    Mixture *mixture = must_calloc(1, sizeof *mixture + count * sizeof *mixture->shares);
    mixture->count = count;
    mixture->length = length;
    mixture->seed = settings->shuffle ? settings->seed : 0;
    halve(mixture, settings->weights, 0, count);
    return mixture;
}

void mixture_destroy(Mixture *mixture) {
    free(mixture);
}

static uint64_t share_of(uint64_t draws, uint64_t share) {
    return (uint64_t)(((Wide)draws * share + (UINT64_C(1) << (SHARE_BITS - 1))) >> SHARE_BITS);
}

/* Marks `marks` of `length` places, one at random in each of as many equal runs. Returns whether
 * `*place` is marked, and turns it into its number among its kind. */
static bool is_marked(Random key, uint64_t length, uint64_t marks, uint64_t *place) {
    if (!marks || !length)
        return false;
    uint64_t run = (uint64_t)((Wide)*place * marks / length);
    uint64_t start = (uint64_t)DIVIDE_UP((Wide)run * length, marks);
    uint64_t end = (uint64_t)DIVIDE_UP((Wide)(run + 1) * length, marks);
    Random random = random_branch(key, run);
    uint64_t mark = start + random_below(&random, end - start);
    bool is_it = *place == mark;
    *place = is_it ? run : *place - run - (*place > mark);
    return is_it;
}

Draw mixture_draw(const Mixture *mixture, uint64_t epoch, uint64_t position) {
    Random key = random_for(mixture->seed, RANDOM_MIXTURE, epoch);
    uint64_t length = mixture->length, place = position % length;
    uint64_t before = epoch % (INT64_MAX / length) * length;
    size_t low = 0;
    for (size_t high = mixture->count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        uint64_t first_before = share_of(before, mixture->shares[middle]);
        uint64_t first_length = share_of(before + length, mixture->shares[middle]) - first_before;
        uint64_t fewer = MIN(first_length, length - first_length);
        bool is_first =
            is_marked(random_branch(key, middle), length, fewer, &place) == (fewer == first_length);
        before = is_first ? first_before : before - first_before;
        length = is_first ? first_length : length - first_length;
        *(is_first ? &high : &low) = middle;
    }
    return (Draw){low, before + place};
}

/* Rounded, so that 7,3 and 0.7,0.3 are one mixture. */
uint64_t mixture_fingerprint(const Mixture *mixture) {
    uint64_t hash = 0;
    for (size_t i = 0; i < mixture->count; i++) {
        uint64_t share = share_of(UINT64_C(1) << HASHED_BITS, mixture->shares[i]);
        hash = hash_bytes(&share, sizeof share, hash);
    }
    return hash;
}
