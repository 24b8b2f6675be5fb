#include "engine/batch/stream_cursor.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "source/stream.h"

/* How long a rank may read on, once in a run, only to count what its epoch leaves unread. */
static const double COUNTING_SECONDS = 1;

struct StreamCursor {
    const Settings *settings;
    const Source *source;
    SampleStream *stream;
    uint64_t epoch, share, pass;
    uint64_t count, count_before_pass;
    bool is_open, has_ended, was_opened;
    bool told_of_repeats, counted_unread;
    uint64_t first_count, recent_count;
    Buffer *kept; /* the first records, then a circle of the recent ones */
};

StreamCursor *stream_cursor_create(const Settings *settings, const Source *source,
                                   uint64_t first_count) {
    StreamCursor *cursor = NEW(StreamCursor);
    *cursor = (StreamCursor){.settings = settings,
                             .source = source,
                             .first_count = first_count,
                             .recent_count = (STREAM_LOOKAHEAD + 1) * settings->order.batch_size};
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
                    settings->source.names.items[0],
                    cursor->pass ? "it ended before --epoch-size" : "another epoch is asked for");
    /* Each pass of an epoch is shuffled anew. */
    StreamRequest request = {.epoch = cursor->epoch + (cursor->pass << 32),
                             .rank = (int64_t)cursor->share,
                             .world_size = settings->order.world_size,
                             .shuffle = settings->order.shuffle,
                             .seed = settings->order.seed,
                             .shuffle_buffer = settings->order.shuffle_buffer};
    cursor->was_opened = true;
    cursor->count_before_pass = cursor->count;
    cursor->stream = stream_open(cursor->source, &request, error);
    return cursor->stream != NULL;
}

/* The records of this share in an epoch of --epoch-size. */
static uint64_t share_size(const StreamCursor *cursor) {
    const Settings *settings = cursor->settings;
    uint64_t size = settings->order.epoch_size;
    return size / settings->order.world_size + (cursor->share < size % settings->order.world_size);
}

static void tell_of_share(const StreamCursor *cursor, uint64_t samples, const char *outcome,
                          uint64_t difference) {
    const Settings *settings = cursor->settings;
    notice("%s: rank %" PRId64 " has %" PRIu64 " samples for its %" PRIu64
           " of --epoch-size %" PRId64 ", so it %s %" PRIu64
           "; to read each once, make that the stream's size, and give every rank as many "
           "equal shards (stoker pack --maxcount)",
           settings->source.names.items[0], settings->order.rank, samples, share_size(cursor),
           settings->order.epoch_size, outcome, difference);
}

static void tell_of_repeats(StreamCursor *cursor) {
    const Settings *settings = cursor->settings;
    if (cursor->told_of_repeats || settings->command.quiet || cursor->count >= share_size(cursor))
        return;
    cursor->told_of_repeats = true;
    uint64_t repeats = share_size(cursor) - cursor->count;
    if (settings->order.world_size == 1)
        notice("%s has %" PRIu64 " samples, so an epoch of %" PRId64 " repeats %" PRIu64
               "; --epoch-size %" PRIu64 " gives each once",
               settings->source.names.items[0], cursor->count, settings->order.epoch_size, repeats,
               cursor->count);
    else
        tell_of_share(cursor, cursor->count, "repeats", repeats);
}

static void keep(StreamCursor *cursor, Bytes record) {
    Buffer *place = place_of(cursor, cursor->count++);
    place->size = 0;
    buffer_append(place, record.data, record.size);
}

static bool read_one(StreamCursor *cursor, Error *error) {
    Bytes record;
    if (!stream_next(cursor->stream, &record, error))
        return false;
    if (record.size) {
        keep(cursor, record);
        return true;
    }
    if (cursor->count == cursor->count_before_pass)
        return FAIL(error, ERROR_DATA, "%s holds no samples for rank %" PRId64,
                    cursor->settings->source.names.items[0], cursor->settings->order.rank);
    if (cursor->settings->order.epoch_size == SETTING_AUTO) {
        cursor->has_ended = true;
        return true;
    }
    cursor->pass++;
    if (!start_pass(cursor, error))
        return false;
    tell_of_repeats(cursor);
    return true;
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

/* 0 where the end is not near, as in an epoch that is short on purpose. The share's last records
 * are kept, since a rollover asks for them. */
static uint64_t count_unread(StreamCursor *cursor) {
    uint64_t share = share_size(cursor), started = clock_now();
    for (uint64_t unread = 0;
         unread <= share / 2 && clock_seconds_since(started) < COUNTING_SECONDS;) {
        Bytes record;
        Error unwanted;
        if (!stream_next(cursor->stream, &record, &unwanted)) {
            cursor->is_open = false; /* a fetch that needs more meets the failure anew */
            break;
        }
        if (!record.size)
            return unread;
        if (cursor->count < share)
            keep(cursor, record);
        else
            unread++;
    }
    return 0;
}

void stream_cursor_end_epoch(StreamCursor *cursor) {
    const Settings *settings = cursor->settings;
    if (cursor->counted_unread || cursor->pass || settings->order.world_size == 1 ||
        settings->command.quiet || !stream_can_repeat(cursor->source))
        return;
    cursor->counted_unread = true;
    uint64_t unread = count_unread(cursor);
    if (unread)
        tell_of_share(cursor, cursor->count + unread, "leaves out", unread);
}

uint64_t stream_cursor_length(const StreamCursor *cursor) {
    return cursor->count;
}
