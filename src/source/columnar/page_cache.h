/* The pages that one process has fetched or decoded last, within a bound, for all tables of a
 * source. It also notes the pages that are on their way, so that the rows of one page, read ahead
 * together, ask for it once. Thread-safe. */
#pragma once

#include "base/arena.h"
#include "io/window.h"

typedef struct PageCache PageCache;

/* Stored bytes of a file, or what they decode to. */
typedef struct {
    const void *file;
    Span span;
    bool is_decoded;
} PageKey;

PageCache *page_cache_create(void);
void page_cache_destroy(PageCache *cache);

/* Copies `bytes`, and ends a promise of that span. */
void page_cache_put(PageCache *cache, PageKey key, Bytes bytes);
/* Copies a part of the page into `arena`. Stored bytes are found within a larger span too. */
bool page_cache_copy(PageCache *cache, PageKey key, Span part, Arena *arena, Bytes *bytes);
bool page_cache_has(PageCache *cache, PageKey key);

/* True if the caller is to fetch the span ahead and then put it. False if it is here or promised,
 * or if enough is on its way. */
bool page_cache_promise(PageCache *cache, PageKey key);
bool page_cache_is_promised(PageCache *cache, PageKey key);
/* Whether stored bytes are here or promised. */
bool page_cache_expects(PageCache *cache, PageKey key);
