/* The reads of a sample that lies in several places, or in places that only reading tells. Reading
 * ahead is a hint: whatever is asked for later is served from those reads, or else read then. */
#pragma once

#include "base/arena.h"
#include "io/reader.h"

/* Idle when zeroed, and reusable. It stays in place from fetch_begin to fetch_end. */
typedef struct {
    Reader *reader;
    Read *ahead;
    int started, capacity;
    Read spare;
} Fetch;

/* Up to `most_ahead` reads may be started. */
void fetch_begin(Fetch *fetch, Reader *reader, int most_ahead);
/* Waits for the reads that were started. Their bytes last until the next beginning. */
void fetch_end(Fetch *fetch);
void fetch_free(Fetch *fetch);

static inline bool fetch_has_room(const Fetch *fetch) {
    return fetch->started < fetch->capacity;
}

/* Does nothing without room. The extent's path must last until the end. */
void fetch_ahead(Fetch *fetch, Extent extent);
bool fetch_is_ahead(const Fetch *fetch, Extent extent);

/* Bytes that were not read ahead last only until the next call, unless they are copied into `keep`,
 * which may be NULL. The error gives the cause alone. */
bool fetch_bytes(Fetch *fetch, Extent extent, Arena *keep, Bytes *bytes, Error *error);
