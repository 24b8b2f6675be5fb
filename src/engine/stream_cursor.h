/* One rank's records of a stream, by epoch and number. Going forward is cheap; going back reads the
 * stream again. */
#pragma once

#include "source/source.h"

typedef struct StreamCursor StreamCursor;

/* With --epoch-size, a stream that ends early starts over. */
StreamCursor *stream_cursor_create(const Settings *settings, const Source *source);
void stream_cursor_destroy(StreamCursor *cursor);

/* The record, or an empty one past the end; valid until the next call. An epoch's first batch, for
 * filler rows, and the latest STREAM_LOOKAHEAD + 1 batches stay at hand. */
bool stream_cursor_fetch(StreamCursor *cursor, uint64_t epoch, uint64_t number, Bytes *record,
                         Error *error);

/* How many records the epoch has, once a fetch has met its end. */
uint64_t stream_cursor_length(const StreamCursor *cursor);

/* Batches to read ahead, to know whether a batch is its epoch's last under every rule. */
enum { STREAM_LOOKAHEAD = 2 };
