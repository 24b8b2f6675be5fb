#include "source/columnar/access.h"

#include <inttypes.h>

enum { SET_UP_READS = 16 };

TableAccess *access_open(OwnAccess *own, const Table *table, PageCache *cache, Timeout timeout,
                         Error *error) {
    *own = (OwnAccess){.access = {table, cache, &own->fetch, .arena = &own->arena, .error = error}};
    fetch_begin(&own->fetch, reader_create(IO_PREAD, timeout.seconds, 1), SET_UP_READS);
    reader_use_network(own->fetch.reader, timeout.network);
    return &own->access;
}

void access_close(OwnAccess *own) {
    fetch_end(&own->fetch);
    reader_destroy(own->fetch.reader);
    fetch_free(&own->fetch);
    arena_free(&own->arena);
}

Extent access_extent(const Table *table, Span span) {
    return (Extent){
        .path = table->path, .offset = span.offset, .size = span.size, .version = table->version};
}

static PageKey stored_key(const TableAccess *access, Span span) {
    return (PageKey){access->table, span, false};
}

static bool fail_too_large(TableAccess *access, uint64_t size) {
    return ACCESS_FAIL(access,
                       "has a page of %" PRIu64 " bytes, and the limit is %" PRIu64
                       "; write it with smaller row groups",
                       size, table_most_bytes(access->table));
}

static bool read_span(TableAccess *access, Span span, Arena *keep, Bytes *bytes) {
    const Table *table = access->table;
    if (!table_holds(table, span))
        return ACCESS_FAIL(access, "is damaged: it points past its own end");
    if (span.size > LIMIT_SAMPLE_BYTES)
        return fail_too_large(access, span.size);
    Extent extent = access_extent(table, span);
    *bytes = bytes_of_text("");
    return !span.size ||
           (table->is_remote && !fetch_is_ahead(access->fetch, extent) &&
            page_cache_copy(access->cache, stored_key(access, span), (Span){0, span.size},
                            access->arena, bytes)) ||
           fetch_bytes(access->fetch, extent, keep, bytes, access->error);
}

bool access_read(TableAccess *access, Span span, Bytes *bytes) {
    return read_span(access, span, NULL, bytes);
}

bool access_read_lasting(TableAccess *access, Span span, Bytes *bytes) {
    return read_span(access, span, access->arena, bytes);
}

static bool may_read_ahead(const TableAccess *access, Span span) {
    return access->fetch && fetch_has_room(access->fetch) && span.size &&
           span.size <= LIMIT_SAMPLE_BYTES && table_holds(access->table, span);
}

void access_foresee(TableAccess *access, Span span) {
    if (may_read_ahead(access, span) &&
        !(access->table->is_remote && page_cache_expects(access->cache, stored_key(access, span))))
        fetch_ahead(access->fetch, access_extent(access->table, span));
}

void access_foresee_page(TableAccess *access, Span span, bool is_decoded) {
    if (may_read_ahead(access, span) &&
        !(is_decoded && page_cache_has(access->cache, (PageKey){access->table, span, true})) &&
        page_cache_promise(access->cache, stored_key(access, span)))
        fetch_ahead(access->fetch, access_extent(access->table, span));
}

bool access_hold(TableAccess *access, Span span) {
    PageKey key = stored_key(access, span);
    Bytes bytes;
    if (!access->table->is_remote || !span.size || page_cache_has(access->cache, key))
        return true;
    if (!access_read(access, span, &bytes))
        return false;
    page_cache_put(access->cache, key, bytes);
    return true;
}

bool access_keep_promises(TableAccess *access) {
    for (int i = 0; access->table->is_remote && i < access->fetch->started; i++) {
        const Extent *extent = &access->fetch->ahead[i].extent;
        Span span = {extent->offset, extent->size};
        if (extent->path == access->table->path &&
            page_cache_is_promised(access->cache, stored_key(access, span)) &&
            !access_hold(access, span))
            return false;
    }
    return true;
}

bool access_check_rows(TableAccess *access, uint64_t found, uint64_t stated) {
    return found == stated ||
           ACCESS_FAIL(access, "is damaged: it has %" PRIu64 " rows where %" PRIu64 " are stated",
                       found, stated);
}

bool access_decode(TableAccess *access, BlockCodec codec, Bytes stored, uint64_t size,
                   Bytes *decoded) {
    if (size > table_most_bytes(access->table))
        return fail_too_large(access, size);
    return block_decode(access->table->decoder, codec, stored, size, access->arena, decoded,
                        access->error);
}
