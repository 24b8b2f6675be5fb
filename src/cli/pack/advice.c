#include "cli/pack/advice.h"

#include <inttypes.h>

/* The GPUs of a usual node. */
enum { USUAL_RANKS = 8 };

void class_runs_add(ClassRuns *runs, int64_t label) {
    runs->runs += !runs->samples++ || label != runs->latest;
    runs->latest = label;
    runs->largest = MAX(runs->largest, label);
}

/* No more runs than there can be classes, and those of some length. */
static bool is_sorted_by_class(const ClassRuns *packed) {
    return packed->runs > 1 && packed->runs - 1 <= (uint64_t)packed->largest &&
           packed->samples >= 2 * packed->runs;
}

static void advise_equal_shards(uint64_t samples, uint64_t shards, uint64_t maxcount) {
    uint64_t ranks = 2;
    while (ranks < MIN(shards, USUAL_RANKS))
        ranks *= 2;
    uint64_t even_shards = ROUND_UP(shards, ranks), even_count = DIVIDE_UP(samples, even_shards);
    if (samples % maxcount && even_count < maxcount &&
        DIVIDE_UP(samples, even_count) == even_shards)
        notice("the last shard has only %" PRIu64
               " samples, so ranks that stream these get unequal "
               "shares; --maxcount %" PRIu64 " makes %" PRIu64 " %sequal shards",
               samples % maxcount, even_count, even_shards, samples % even_count ? "nearly " : "");
}

void pack_advise(const CommandSettings *settings, bool is_shuffled, const ClassRuns *packed,
                 uint64_t shards) {
    if (shards < 2)
        return;
    if (!is_shuffled && is_sorted_by_class(packed))
        notice("the shards are sorted by class, so a batch that is streamed from them holds few "
               "classes; pack with --shuffle to mix them");
    if (settings->maxcount && !settings->maxsize)
        advise_equal_shards(packed->samples, shards, settings->maxcount);
}
