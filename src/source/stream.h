/* Reads a source that is a stream (SourceInfo.is_stream) in order: one rank's share of one epoch.
 * Shards are shuffled, split between ranks and interleaved, and records pass through the shuffle
 * buffer, all as a pure function of the settings, the epoch and the rank. For one thread at a time.
 */
#pragma once

#include "source/source.h"

typedef struct SampleStream SampleStream;

typedef struct {
    size_t part; /* a mixture may have several streams */
    uint64_t epoch;
    /* Ranks take whole shards. With fewer shards than ranks, those that share one take turns at its
     * records. */
    int64_t rank, world_size;
    bool keeps_shards; /* a rank has the same ones in every epoch */
    bool shuffle;
    uint64_t seed;
    int64_t shuffle_buffer; /* bytes */
    /* Optional. Polled while waiting for input; once it is set, stream_next fails. */
    const _Atomic bool *cancel;
} StreamRequest;

/* False where a part is standard input or a named pipe: its stream_open succeeds only once. */
bool stream_can_repeat(const Source *source);
/* For messages: the first of the sources that is a stream. */
const char *stream_source_name(const Source *source);
size_t stream_shard_count(const Source *source, size_t part);

SampleStream *stream_open(const Source *source, const StreamRequest *request, Error *error);
/* Ends any commands that still run. */
void stream_close(SampleStream *stream);

/* The next record, or an empty one at the end. It lasts until the next call, is followed by
 * ARENA_SLACK readable bytes, and holds no pointer: a copy serves source_parse in any process, with
 * stream_record_index. A failing command, a cut shard, or input that stalls for --timeout is an
 * error, which names the shard and can't be passed over. */
bool stream_next(SampleStream *stream, Bytes *record, Error *error);
uint64_t stream_record_index(Bytes record);

/* SourceInfo.left_out, or else the same for what reading has met since. */
const char *stream_left_out(const Source *source);

/* For set-up work, before stream_open: up to `*count` first records, in `arena`. They are not used
 * up, and a failure only makes them fewer. */
void stream_peek(const Source *source, size_t part, Arena *arena, Bytes *records, size_t *count);

/* For messages, in place of source_name: the shard, and the record within it. */
const char *stream_name_record(const Source *source, Bytes record, Arena *arena);
