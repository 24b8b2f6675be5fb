/* The inside of a stream's Part, and reading one of its shards. Errors name the shard. */
#pragma once

#include <stdatomic.h>

#include "source/container/catalog.h"

typedef enum {
    SHARD_FILE, /* or URL */
    SHARD_COMMAND,
    SHARD_ONCE, /* standard input or a named pipe */
} ShardKind;

typedef struct {
    const char *name; /* as given */
    ShardKind kind;
    uint64_t size, version; /* as in FileFacts */
} Shard;

typedef struct {
    Shard *shards;
    size_t shard_count;
    Catalog catalog; /* made from the first records, or from all; its rows are of no use */
    Buffer entry;    /* behind the catalog, unless the index store has it */
    Arena arena;

    /* The only part that changes, in the process that deals. Records of the first shard that were
     * surveyed, but can't be read again, wait in a window. */
    atomic_bool is_spent;
    Window waiting;
} StreamPart;

/* A stream hands out a record's bytes, then its note, and then this. */
typedef struct {
    uint64_t shard, number, note_size;
} RecordTrailer;

const char *shard_display_name(const Shard *shard);

/* Fails unless the shard is of the same family as `*framing`, which is set if it is NULL. Close the
 * window after a failure too. */
bool shard_open(const Shard *shard, Timeout timeout, const Framing **framing, Window *window,
                Error *error);
