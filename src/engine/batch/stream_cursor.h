/* One rank's records of a stream, by epoch and number. Going forward is cheap; going back reads the
 * stream again. */
#pragma once

#include "source/source.h"

typedef struct StreamCursor StreamCursor;

/* With --epoch-size, a stream that ends early starts over, with one notice. The first `first_count`
 * records of an epoch stay at hand, as do the latest STREAM_LOOKAHEAD + 1 batches. */
StreamCursor *stream_cursor_create(const Settings *settings, const Source *source,
                                   uint64_t first_count);
void stream_cursor_destroy(StreamCursor *cursor);

typedef struct {
    uint64_t epoch;
    uint64_t share; /* below the world size; not the rank's number after a rollover or a resize */
    uint64_t number;
} StreamPlace;

/* The record, or an empty one past the end; valid until the next call. */
bool stream_cursor_fetch(StreamCursor *cursor, StreamPlace place, Bytes *record, Error *error);

/* Call it once an epoch's last batch has been fetched. It says, once, if this rank's share has
 * a few more records than the epoch takes. */
void stream_cursor_end_epoch(StreamCursor *cursor);

/* How many records the epoch has, once a fetch has met its end. */
uint64_t stream_cursor_length(const StreamCursor *cursor);

/* Batches to read ahead, to know whether a batch is its epoch's last under every rule. */
enum { STREAM_LOOKAHEAD = 2 };
