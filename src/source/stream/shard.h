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
    Buffer entry;    /* holds the catalog, unless the index store has it */
    Arena arena;

    /* The only part that changes, in the process that deals. Records of the first shard that were
     * surveyed, but can't be read again, wait in a window. */
    atomic_bool is_spent;
    Window waiting;
    const char *_Atomic left_out; /* the first that reading met; in `arena` */
} StreamPart;

/* A stream hands out a record's bytes, then its note, and then this. */
typedef struct {
    uint64_t part, shard, number, note_size;
} RecordTrailer;

Record shard_unwrap(Bytes record, RecordTrailer *trailer);

const char *shard_display_name(const Shard *shard);

static inline const char *shard_path(const Shard *shard) {
    return shard->kind == SHARD_FILE ? shard->name : NULL;
}

/* Close the window after a failure too. */
bool shard_open(const Shard *shard, Timeout timeout, Window *window, Error *error);

typedef enum { SHARD_HAS_DATA, SHARD_HAS_NO_BYTES, SHARD_IS_EMPTY_TAR } ShardContent;

bool shard_find_content(const Shard *shard, Window *window, ShardContent *content, Error *error);
/* Fails unless the shard fits `*framing`, which is set if it is NULL. */
bool shard_check_framing(const Shard *shard, Window *window, const Framing **framing, Error *error);
/* Fills `error` for a shard without a byte, and returns false. */
bool shard_fail_empty(const Shard *shard, Error *error);
