/* What the files of a Feed share. */
#pragma once

#include "engine/batch/mixed_streams.h"
#include "engine/batch/stream_cursor.h"
#include "sampler/bucket_steps.h"
#include "sampler/given_order.h"
#include "sampler/order.h"
#include "sampler/state.h"

typedef struct Feed Feed;

struct Feed {
    const Settings *settings;
    const Source *opened;
    const SourceInfo *source;
    Order *order;          /* one of these, */
    StreamCursor *cursor;  /* or neither where `order_is_given` */
    MixedStreams *streams; /* with `order`, where a mixture has any */
    bool order_is_given;
    GivenOrder given;
    Buffer leftover, classes; /* int64_t */
    const Buckets *buckets;
    BucketSteps *bucket_steps; /* or NULL; it takes the place of sampler/steps.h */
    StepRules rules;
    StateGuard guard;
    Place place;
    uint64_t first_epoch, end_epoch;
    uint32_t most_rows;
};

static inline int64_t index_at(const Feed *feed, uint64_t epoch, uint64_t position) {
    return feed->order ? order_index(feed->order, epoch, position)
                       : given_order_index(&feed->given, position);
}

/* Takes a list's lines as the batches, and returns the longest. */
static inline uint64_t use_lines(StepRules *rules, const IndexList *list) {
    rules->batch_ends = (const int64_t *)list->line_ends.data;
    rules->batch_count = list->line_ends.size / sizeof(int64_t);
    int64_t longest = 0;
    for (uint64_t i = 0; i < rules->batch_count; i++)
        longest = MAX(longest, rules->batch_ends[i] - (i ? rules->batch_ends[i - 1] : 0));
    return longest;
}

static inline uint64_t epoch_limit(const OrderSettings *settings) {
    return settings->epochs ? (uint64_t)settings->epochs : UINT64_MAX;
}
