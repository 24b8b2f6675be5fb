#include "engine/batch/task_feed.h"

#include <stdlib.h>

#include "base/memory.h"
#include "source/stream.h"

struct TaskFeed {
    const Dataset *dataset;
    const Task *task;
    SampleStream *stream;
    uint64_t position;
    size_t group; /* with a stream: the one that is being read, */
    uint64_t row; /* and the next sample, if that is no stream */
    FeedStatus status;
    Error failure;
};

TaskFeed *task_feed_open(const Dataset *dataset, const Task *task) {
    TaskFeed *feed = NEW(TaskFeed);
    *feed = (TaskFeed){dataset, task, .status = FEED_DEALT};
    return feed;
}

void task_feed_close(TaskFeed *feed) {
    if (feed)
        stream_close(feed->stream);
    free(feed);
}

static FeedStatus deal_record(TaskFeed *feed, size_t part, const Slot *slot, Row *row) {
    const OrderSettings *order = &feed->dataset->settings->order;
    StreamRequest request = {.part = part,
                             .world_size = 1,
                             .shuffle = feed->task->shuffles_stream,
                             .seed = order->seed,
                             .shuffle_buffer = order->shuffle_buffer};
    if (!feed->stream)
        feed->stream = stream_open(feed->dataset->source, &request, &feed->failure);
    Bytes record;
    if (!feed->stream || !stream_next(feed->stream, &record, &feed->failure))
        return FEED_FAILED;
    if (!record.size)
        return FEED_OVER;
    return slot_store(slot, record, &row->record, &feed->failure) ? FEED_DEALT : FEED_FAILED;
}

/* The members of a mixture come one after another. */
static FeedStatus deal_in_turn(TaskFeed *feed, const Slot *slot, Row *row) {
    const Source *source = feed->dataset->source;
    for (; feed->group < source_group_count(source); feed->group++, feed->row = 0) {
        GroupFacts group = source_group(source, feed->group);
        if (feed->row < group.count) {
            row->index = (int64_t)(group.first + feed->row++);
            return FEED_DEALT;
        }
        FeedStatus status =
            group.is_stream ? deal_record(feed, group.first_part, slot, row) : FEED_OVER;
        if (status != FEED_OVER)
            return status;
        stream_close(feed->stream);
        feed->stream = NULL;
    }
    return FEED_OVER;
}

static FeedStatus deal_row(TaskFeed *feed, const Slot *slot, Row *row) {
    const Order *order = feed->task->order;
    *row = (Row){.at = {.position = feed->position, .valid = true}, .index = -1};
    if (source_info(feed->dataset->source)->is_stream)
        return deal_in_turn(feed, slot, row);
    if (feed->position == task_length(feed->dataset, feed->task))
        return FEED_OVER;
    row->index = order ? order_index(order, 0, feed->position) : (int64_t)feed->position;
    return FEED_DEALT;
}

FeedStatus task_feed_deal(TaskFeed *feed, const Slot *slot, Error *error) {
    uint32_t rows = 0;
    while (rows < TASK_ROWS && feed->status == FEED_DEALT &&
           (feed->status = deal_row(feed, slot, &slot->rows[rows])) == FEED_DEALT) {
        rows++;
        feed->position++;
    }
    slot->header->batch.rows = rows;
    if (feed->status == FEED_FAILED)
        *error = feed->failure;
    return rows ? FEED_DEALT : feed->status;
}
