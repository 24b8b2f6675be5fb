#include "engine/batch/stream_cursor.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "source/stream.h"

struct StreamCursor {
    const Settings *settings;
    const Source *source;
    SampleStream *stream;
    uint64_t epoch, share, pass;
    uint64_t count, count_before_pass;
    bool is_open, has_ended, was_opened;
    uint64_t first_count, recent_count;
    Buffer *kept; /* the first records, then a circle of the recent ones */
};

StreamCursor *stream_cursor_create(const Settings *settings, const Source *source,
                                   uint64_t first_count) {
    StreamCursor *cursor = NEW(StreamCursor);
    *cursor = (StreamCursor){.settings = settings,
                             .source = source,
                             .first_count = first_count,
                             .recent_count = (STREAM_LOOKAHEAD + 1) * settings->batch_size};
    cursor->kept = must_calloc(cursor->first_count + cursor->recent_count, sizeof *cursor->kept);
    return cursor;
}

static void close_stream(StreamCursor *cursor) {
    if (cursor->stream)
        stream_close(cursor->stream);
    cursor->stream = NULL;
}

void stream_cursor_destroy(StreamCursor *cursor) {
    if (!cursor)
        return;
    close_stream(cursor);
    for (uint64_t i = 0; i < cursor->first_count + cursor->recent_count; i++)
        buffer_free(&cursor->kept[i]);
    free(cursor->kept);
    free(cursor);
}

static Buffer *place_of(StreamCursor *cursor, uint64_t number) {
    return &cursor->kept[number < cursor->first_count
                             ? number
                             : cursor->first_count + number % cursor->recent_count];
}

static bool start_pass(StreamCursor *cursor, Error *error) {
    const Settings *settings = cursor->settings;
    close_stream(cursor);
    if (cursor->was_opened && !stream_can_repeat(cursor->source))
        return FAIL(error, ERROR_DATA,
                    "%s can be read only once, and %s; use a file or pipe:COMMAND",
                    settings->sources.items[0],
                    cursor->pass ? "it ended before --epoch-size" : "another epoch is asked for");
    /* Each pass of an epoch is shuffled anew. */
    StreamRequest request = {.epoch = cursor->epoch + (cursor->pass << 32),
                             .rank = (int64_t)cursor->share,
                             .world_size = settings->world_size,
                             .shuffle = settings->shuffle};
    cursor->was_opened = true;
    cursor->count_before_pass = cursor->count;
    cursor->stream = stream_open(cursor->source, &request, error);
    return cursor->stream != NULL;
}

static bool read_one(StreamCursor *cursor, Error *error) {
    Bytes record;
    if (!stream_next(cursor->stream, &record, error))
        return false;
    if (record.size) {
        Buffer *place = place_of(cursor, cursor->count++);
        place->size = 0;
        buffer_append(place, record.data, record.size);
        return true;
    }
    if (cursor->count == cursor->count_before_pass)
        return FAIL(error, ERROR_DATA, "%s holds no samples for rank %" PRId64,
                    cursor->settings->sources.items[0], cursor->settings->rank);
    if (cursor->settings->epoch_size == SETTING_AUTO) {
        cursor->has_ended = true;
        return true;
    }
    cursor->pass++;
    return start_pass(cursor, error);
}

bool stream_cursor_fetch(StreamCursor *cursor, StreamPlace place, Bytes *record, Error *error) {
    uint64_t number = place.number;
    bool is_gone = number >= cursor->first_count && number + cursor->recent_count < cursor->count;
    if (!cursor->is_open || place.epoch != cursor->epoch || place.share != cursor->share ||
        is_gone) {
        cursor->epoch = place.epoch;
        cursor->share = place.share;
        cursor->pass = cursor->count = 0;
        cursor->has_ended = false;
        cursor->is_open = start_pass(cursor, error);
    }
    while (cursor->is_open && !cursor->has_ended && number >= cursor->count)
        cursor->is_open = read_one(cursor, error);
    *record = number < cursor->count ? buffer_bytes(place_of(cursor, number)) : (Bytes){0};
    return cursor->is_open;
}

uint64_t stream_cursor_length(const StreamCursor *cursor) {
    return cursor->count;
}
