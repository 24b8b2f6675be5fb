/* A file of a bounded size that keeps values by key, for all processes of a machine. Any of them
 * may be killed at any instant, and any byte may be damaged: a value is then only missing.
 *
 * Values are written in a circle, over the oldest. Those written since the latest opening are never
 * written over, so data that doesn't fit keeps a steady part of itself. Thread-safe, and usable
 * after a fork. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/error.h"

typedef struct CacheFile CacheFile;

typedef struct {
    uint64_t place, check; /* two hashes */
} CacheKey;

/* What is kept with a value. */
typedef struct {
    uint64_t version, is_lasting;
    uint64_t checked_at; /* the only one that cache_file_touch changes */
} CacheNote;

/* Another `size` than the file has empties it, unless it is in use; `*size` is then that one. */
CacheFile *cache_file_open(const char *path, uint64_t *size, Error *error);
void cache_file_close(CacheFile *file);

/* Appends the value to `out`. */
bool cache_file_get(CacheFile *file, CacheKey key, CacheNote *note, Buffer *out);
typedef enum { CLAIM_MADE, CLAIM_TAKEN, CLAIM_FILLED } ClaimOutcome;

/* Tells others that the value is on its way, unless the key has one, or a claim made after
 * `since`. A put ends the claim. */
ClaimOutcome cache_file_claim(CacheFile *file, CacheKey key, uint64_t since, uint64_t now);
/* Whether the latest value found no room, and no opening has made any since. */
bool cache_file_is_full(CacheFile *file);
/* False, with errno set, only where the disk fails: a value without room is left out. */
bool cache_file_put(CacheFile *file, CacheKey key, CacheNote note, Bytes value);
void cache_file_touch(CacheFile *file, CacheKey key, uint64_t checked_at);
