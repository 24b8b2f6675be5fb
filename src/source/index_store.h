/* One file of cached indexes for a source: an entry for each part. Entries are read into
 * memory, so nothing that happens to the file later can harm a run. It lives under
 * $XDG_CACHE_HOME/stoker, or at --index. Thread-safe. */
#pragma once

#include "config/settings.h"
#include "io/file.h"
#include "source/columnar/page_cache.h"

typedef struct IndexStore IndexStore;

/* A missing or damaged cache opens empty. Fails only where --index names some other kind of file,
 * which must not be overwritten. */
IndexStore *index_store_open(const SourceSettings *settings, Error *error);
void index_store_close(IndexStore *store);
/* NULL where there is no cache folder. */
const char *index_store_path(const IndexStore *store);

/* The one cache of pages that the source's tables share. */
PageCache *index_store_pages(const IndexStore *store);

typedef enum {
    STAMP_ALL_BYTES, /* the entry replaces the file, as a list's does */
    STAMP_SOME_BYTES /* every record is checked against the entry when it is read */
} StampDepth;

/* The file's stamp. Under --index it comes from the content, and so is equal for a copy in another
 * place; the content is read again only when `facts` change. */
uint64_t index_store_stamp(IndexStore *store, const char *path, const FileFacts *facts,
                           StampDepth depth);

/* The whole, undamaged entry for the file `path`, if it was stored with this `stamp`. A stamp
 * hashes all that the entry depends on: the file's stamp, the settings, the layout's version.
 * Entries are aligned to 8, and stay valid until the store is closed. */
bool index_store_find(IndexStore *store, const char *path, uint64_t stamp, Bytes *entry);
/* Takes the bytes of `entry`, leaving it empty, and returns them as index_store_find would. */
Bytes index_store_add(IndexStore *store, const char *path, uint64_t stamp, Buffer *entry);

/* The `count` names with that `id`, held once for all parts that have them. If the store lacks
 * them, it takes them from `packed`, where each has its NUL; if that is empty too, the result is
 * NULL. */
const char **index_store_names(IndexStore *store, uint64_t id, size_t count, Bytes packed);

/* Ends the finding. If anything was added, writes the entries in use atomically. Failing is an
 * error only under --index. */
bool index_store_save(IndexStore *store, Error *error);
