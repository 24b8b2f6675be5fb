#include "source/columnar/page_cache.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"

enum {
    MOST_PAGES = 512,
    MOST_BYTES = 64 << 20, /* held, and promised, each */
    FEWEST_PAGES = 3,      /* however large: an image's, a mask's, and one on its way in */
    PROMISE_SECONDS = 30,  /* a read that a seek dropped never keeps its promise */
};

typedef struct {
    PageKey key;
    uint8_t *data; /* NULL for a promise */
    size_t size;
    uint64_t time; /* of the last use, or of the promise */
} CachedPage;

struct PageCache {
    pthread_mutex_t lock;
    CachedPage *entries; /* made on first need */
    size_t count, held, promised, largest;
};

PageCache *page_cache_create(void) {
    PageCache *cache = NEW(PageCache);
    pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

void page_cache_destroy(PageCache *cache) {
    if (!cache)
        return;
    for (size_t i = 0; i < cache->count; i++)
        free(cache->entries[i].data);
    free(cache->entries);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

static CachedPage *find(const PageCache *cache, PageKey key, bool is_promise) {
    for (size_t i = 0; i < cache->count; i++) {
        CachedPage *entry = &cache->entries[i];
        const PageKey *own = &entry->key;
        if (own->file == key.file && !entry->data == is_promise &&
            (is_promise || own->is_decoded == key.is_decoded) &&
            own->span.offset <= key.span.offset && span_end(key.span) <= span_end(own->span))
            return entry;
    }
    return NULL;
}

static void drop(PageCache *cache, CachedPage *entry) {
    *(entry->data ? &cache->held : &cache->promised) -= entry->size;
    free(entry->data);
    *entry = cache->entries[--cache->count];
}

static CachedPage *oldest(const PageCache *cache, bool is_promise) {
    CachedPage *found = NULL;
    for (size_t i = 0; i < cache->count; i++) {
        CachedPage *entry = &cache->entries[i];
        if (!entry->data == is_promise && (!found || entry->time < found->time))
            found = entry;
    }
    return found;
}

static void add(PageCache *cache, CachedPage entry) {
    if (!cache->entries)
        cache->entries = must_calloc(MOST_PAGES, sizeof entry);
    if (cache->count == MOST_PAGES)
        drop(cache, oldest(cache, false) ?: oldest(cache, true));
    *(entry.data ? &cache->held : &cache->promised) += entry.size;
    entry.time = clock_now();
    cache->entries[cache->count++] = entry;
}

void page_cache_put(PageCache *cache, PageKey key, Bytes bytes) {
    uint8_t *copy = memcpy(must_realloc(NULL, bytes.size + 1, 1), bytes.data, bytes.size);
    pthread_mutex_lock(&cache->lock);
    CachedPage *promise = find(cache, key, true);
    if (promise && promise->key.span.size == key.span.size)
        drop(cache, promise);
    if (find(cache, key, false)) {
        free(copy);
    } else {
        cache->largest = MAX(cache->largest, bytes.size);
        while (cache->held + bytes.size > MAX(MOST_BYTES, FEWEST_PAGES * cache->largest))
            drop(cache, oldest(cache, false));
        add(cache, (CachedPage){key, copy, bytes.size, 0});
    }
    pthread_mutex_unlock(&cache->lock);
}

bool page_cache_copy(PageCache *cache, PageKey key, Span part, Arena *arena, Bytes *bytes) {
    pthread_mutex_lock(&cache->lock);
    CachedPage *entry = find(cache, key, false);
    if (entry && !key.is_decoded)
        part.offset += key.span.offset - entry->key.span.offset;
    bool is_found = entry && span_end(part) <= entry->size;
    if (is_found) {
        entry->time = clock_now();
        *bytes = arena_copy(arena, (Bytes){entry->data + part.offset, part.size});
    }
    pthread_mutex_unlock(&cache->lock);
    return is_found;
}

static bool look_up(PageCache *cache, PageKey key, bool is_promise) {
    pthread_mutex_lock(&cache->lock);
    bool is_found = find(cache, key, is_promise) != NULL;
    pthread_mutex_unlock(&cache->lock);
    return is_found;
}

bool page_cache_has(PageCache *cache, PageKey key) {
    return look_up(cache, key, false);
}

bool page_cache_is_promised(PageCache *cache, PageKey key) {
    return look_up(cache, key, true);
}

bool page_cache_expects(PageCache *cache, PageKey key) {
    return look_up(cache, key, true) || look_up(cache, key, false);
}

bool page_cache_promise(PageCache *cache, PageKey key) {
    pthread_mutex_lock(&cache->lock);
    for (CachedPage *stale;
         (stale = oldest(cache, true)) && clock_seconds_since(stale->time) > PROMISE_SECONDS;)
        drop(cache, stale);
    bool is_wanted = !find(cache, key, false) && !find(cache, key, true) &&
                     (!cache->promised || cache->promised + key.span.size <= MOST_BYTES);
    if (is_wanted)
        add(cache, (CachedPage){key, NULL, key.span.size, 0});
    pthread_mutex_unlock(&cache->lock);
    return is_wanted;
}
