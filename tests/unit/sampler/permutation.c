#include <criterion/criterion.h>
#include <math.h>

#include "sampler/permutation.h"

static Random key(uint64_t epoch) {
    return random_for(0, RANDOM_ORDER, epoch);
}

Test(permutation, holds_every_element_once) {
    for (uint64_t count = 1; count < 5000; count += 1 + count / 8) {
        bool seen[5000] = {0};
        for (uint64_t position = 0; position < count; position++) {
            uint64_t element = permute(key(count), position, count);
            cr_assert(element < count && !seen[element]);
            seen[element] = true;
        }
    }
}

static double chi_squared(const int *counts, int cells, int draws) {
    double expected = (double)draws / cells, sum = 0;
    for (int cell = 0; cell < cells; cell++)
        sum += pow(counts[cell] - expected, 2) / expected;
    return sum;
}

/* Each bound is about five deviations above the mean. */
Test(permutation, all_orders_of_five_are_equally_likely) {
    enum { DRAWS = 24000 };
    int counts[120] = {0};
    for (int draw = 0; draw < DRAWS; draw++) {
        int rank = 0;
        uint64_t order[5];
        for (int i = 0; i < 5; i++) {
            order[i] = permute(key(draw), i, 5);
            rank *= i + 1;
            for (int earlier = 0; earlier < i; earlier++)
                rank += order[earlier] < order[i];
        }
        counts[rank]++;
    }
    cr_assert_lt(chi_squared(counts, 120, DRAWS), 200);
}

Test(permutation, neighbours_are_independent) {
    enum { COUNT = 1280000, BINS = 32, DRAWS = 200000 };
    int counts[BINS * BINS] = {0};
    for (int position = 0; position < 2 * DRAWS; position += 2)
        counts[permute(key(0), position, COUNT) / (COUNT / BINS) * BINS +
               permute(key(0), position + 1, COUNT) % BINS]++;
    cr_assert_lt(chi_squared(counts, BINS * BINS, DRAWS), 1250);
}
