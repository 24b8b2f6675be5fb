/* One thread's way to a table's bytes, for one sample or one step of opening.
 *
 * A sample is gone through twice. The first pass `is_ahead`: it reads nothing, but starts the reads
 * that it would need, and gives up there, returning false with no error. */
#pragma once

#include "io/fetch.h"
#include "source/columnar/page_cache.h"
#include "source/columnar/table.h"

struct TableAccess {
    const Table *table;
    PageCache *cache;
    Fetch *fetch; /* may be NULL where `is_ahead` */
    bool is_ahead;
    Arena *arena;
    Error *error;
};

/* An access with a reader of its own, for set-up work. It stays in place until it is closed. */
typedef struct {
    TableAccess access;
    Fetch fetch;
    Arena arena;
} OwnAccess;

TableAccess *access_open(OwnAccess *own, const Table *table, PageCache *cache, Timeout timeout,
                         Error *error);
void access_close(OwnAccess *own);

#define ACCESS_FAIL(access, ...) FAIL((access)->error, ERROR_DATA, __VA_ARGS__)

Extent access_extent(const Table *table, Span span);

/* Neither is for the first pass. The bytes last until the next read, or as long as the arena. */
bool access_read(TableAccess *access, Span span, Bytes *bytes);
bool access_read_lasting(TableAccess *access, Span span, Bytes *bytes);

/* Starts reading bytes that only this sample needs. */
void access_foresee(TableAccess *access, Span span);
/* The same for a page, which other samples share; `is_decoded` if the cache would hold it so. */
void access_foresee_page(TableAccess *access, Span span, bool is_decoded);
/* Starts the second pass: gives the cache the remote pages that the first one promised. */
bool access_keep_promises(TableAccess *access);

/* Makes the reads within `span` cost one request, if the table is remote. */
bool access_hold(TableAccess *access, Span span);

bool access_check_rows(TableAccess *access, uint64_t found, uint64_t stated);

/* block_decode, within the table's limits. */
bool access_decode(TableAccess *access, BlockCodec codec, Bytes stored, uint64_t size,
                   Bytes *decoded);
