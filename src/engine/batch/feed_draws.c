/* The part of a Feed that draws samples beside the order's own: replacements and partners. */
#include "engine/batch/feed.h"
#include "engine/batch/feed_members.h"

/* How many draws may look for another sample of the row's bucket. Where that has no good one, any
 * is cropped to it. */
static uint64_t draws_for_bucket(const Feed *feed, const Row *row, uint64_t range) {
    enum { MOST_REPLACEMENTS = 32, DRAWS_A_SAMPLE = 16, MOST_DRAWS = 1 << 22 };
    bool may_look = feed->bucket_steps && row->replacements <= MOST_REPLACEMENTS;
    return may_look ? MIN(DRAWS_A_SAMPLE * range, MOST_DRAWS) : 0;
}

/* From the epoch's own order, so that a sampler that holds samples out is obeyed. A stream has only
 * the batch's other records to offer, and then the epoch's first few. */
void feed_replace(const Feed *feed, const Slot *slot, uint32_t number) {
    Row *row = &slot->rows[number];
    if (row->index < 0) {
        uint32_t rows = slot->header->batch.rows, spares = slot->header->spare_count;
        uint32_t turn = row->replacements % (rows + spares);
        const Row *other = &slot->rows[(number + turn) % rows];
        row->record = turn < rows && other->index < 0
                          ? other->record
                          : slot->header->spare_records[turn < rows ? turn % spares : turn - rows];
        return;
    }
    Random random = random_for(feed->settings->order.seed, RANDOM_REPLACEMENT, row->at.epoch);
    random = random_branch(random_branch(random, row->at.position), row->replacements);
    uint64_t range = MAX(feed->rules.epoch_size, feed->order ? order_length(feed->order) : 0);
    int64_t bad = row->index;
    uint64_t draws = draws_for_bucket(feed, row, range);
    do
        row->index = feed->settings->order.weights
                         ? order_sibling(feed->order, bad, &random)
                         : index_at(feed, row->at.epoch, random_below(&random, range));
    while (draws-- && (row->index == bad ||
                       feed->buckets->numbers[row->index] != slot->header->bucket_number));
}

/* From the epoch's own positions, so that no sample that is held out is ever seen. */
void feed_choose_partner(const Feed *feed, const Slot *slot, uint32_t row, int number) {
    Position at = slot->rows[row].at;
    Partner *partner = &slot_partners(slot, row)[number];
    Random random = random_for(feed->settings->order.seed, RANDOM_PARTNERS, at.epoch);
    random = random_branch(random_branch(random, at.position), number);
    random = random_branch(random, partner->replacements);
    partner->index = index_at(feed, at.epoch, random_below(&random, feed->rules.epoch_size));
}
