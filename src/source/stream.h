/* Reads a source that is a stream (SourceInfo.is_stream) in order: one rank's share of one epoch.
 * Shards are shuffled, split between ranks and interleaved, and records pass through the shuffle
 * buffer, all as a pure function of the settings, the epoch and the rank. For one thread at a time.
 */
#pragma once

#include "source/source.h"

typedef struct SampleStream SampleStream;

typedef struct {
    uint64_t epoch;
    /* Ranks take whole shards. With fewer shards than ranks, those that share one take turns at its
     * records. */
    int64_t rank, world_size;
    bool shuffle;
    uint64_t seed;
    int64_t shuffle_buffer; /* bytes */
    /* Optional. Polled while waiting for input; once it is set, stream_next fails. */
    const _Atomic bool *cancel;
} StreamRequest;

/* False for standard input and named pipes: stream_open succeeds only once. */
bool stream_can_repeat(const Source *source);

SampleStream *stream_open(const Source *source, const StreamRequest *request, Error *error);
/* Ends any commands that still run. */
void stream_close(SampleStream *stream);

/* The next record, or an empty one at the end. It lasts until the next call, is followed by
 * ARENA_SLACK readable bytes, and holds no pointer: a copy serves source_parse (with index 0) in
 * any process. A failing command, a cut shard, or input that stalls for --timeout is an error,
 * which names the shard and can't be passed over. */
bool stream_next(SampleStream *stream, Bytes *record, Error *error);

/* SourceInfo.left_out, or else the same for what reading has met since. */
const char *stream_left_out(const Source *source);

/* For set-up work, before stream_open: up to `*count` first records, in `arena`. They are not used
 * up, and a failure only makes them fewer. */
void stream_peek(const Source *source, Arena *arena, Bytes *records, size_t *count);

/* For messages, in place of source_name: the shard, and the record within it. */
const char *stream_name_record(const Source *source, Bytes record, Arena *arena);
