/* The part of a Feed that follows orders which the caller gives. */
#include "engine/batch/feed.h"
#include "engine/batch/feed_members.h"

bool feed_set_order(Feed *feed, const OrderRequest *request, Error *error) {
    if (!feed->order_is_given)
        return FAIL(error, ERROR_USAGE, "this loader was not opened for given orders");
    if (feed->bucket_steps && request->order.batch_count)
        return FAIL(error, ERROR_USAGE,
                    "a batch sampler fixes the batches, so it excludes --buckets");
    const OrderSettings *settings = &feed->settings->order;
    StepRules rules = given_order_rules(feed->rules, settings, request);
    rules.batch_ends = request->order.batch_ends;
    Place place = {.epoch = request->epoch};
    if (!given_order_check(&request->order, feed->source->count, feed->most_rows, error) ||
        !steps_check(&rules, error) ||
        (request->state && !state_find(request->state, &feed->guard, &rules, &place, error)))
        return false;
    given_order_store(&feed->given, settings, request);
    use_lines(&rules, &feed->given.list);
    feed->rules = rules;
    if (feed->bucket_steps)
        bucket_steps_forget(feed->bucket_steps);
    feed->place = place;
    feed->first_epoch = request->epoch;
    feed->end_epoch =
        MIN(request->epoch + 1, request->is_final ? UINT64_MAX : epoch_limit(settings));
    return true;
}

int64_t feed_order_batches(const Feed *feed, const OrderRequest *request) {
    if (feed->bucket_steps)
        return -1;
    StepRules rules = given_order_rules(feed->rules, &feed->settings->order, request);
    return (int64_t)steps_in_epoch(&rules, 0);
}

/* The epoch's unused positions, by `number` from 0; past the last, one that isn't valid. */
static Position unused_position(const Feed *feed, uint64_t number) {
    if (feed->bucket_steps)
        return bucket_steps_unused(feed->bucket_steps, number);
    uint64_t position = steps_unused_from(&feed->rules, feed->place) + number;
    return (Position){.position = position, .valid = position < feed->rules.epoch_size};
}

stoker_order feed_leftover(Feed *feed) {
    feed->leftover.size = 0;
    if (feed->settings->order.last_batch != LAST_ROLLOVER || feed->place.epoch != feed->first_epoch)
        return (stoker_order){0};
    if (feed->bucket_steps &&
        !bucket_steps_plan(feed->bucket_steps, feed->first_epoch, &(Error){0}))
        return (stoker_order){0}; /* dealing meets the failure again */
    size_t count = 0;
    for (Position at; (at = unused_position(feed, count)).valid; count++)
        buffer_append(&feed->leftover, &(int64_t){given_order_index(&feed->given, at.position)},
                      sizeof(int64_t));
    return (stoker_order){
        .indices = (const int64_t *)feed->leftover.data, .count = count, .carried = count};
}
