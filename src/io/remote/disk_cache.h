/* --disk-cache: bytes of remote objects, kept in the cache folder. What an earlier run kept is used
 * only once the server has shown the object to be the same. A cache that fails gets one notice, and
 * is done without. Thread-safe. */
#pragma once

#include "base/buffer.h"
#include "io/extent.h"

typedef struct DiskCache DiskCache;

/* Parts of objects are kept in blocks of this size, so that any part finds what others fetched. */
enum { CACHE_BLOCK = 32 << 10 };

/* What a server said of an object. */
typedef struct {
    uint64_t version;
    bool is_lasting; /* any change of the object will change the version */
} CacheProof;

/* The file is opened on first need. */
DiskCache *disk_cache_create(uint64_t size);
void disk_cache_destroy(DiskCache *cache);

typedef enum { CACHE_MISS, CACHE_HIT, CACHE_UNCONFIRMED, CACHE_COMING } CacheAnswer;

/* What to fetch for an extent. */
typedef struct {
    Extent extent;
    bool is_blocks; /* not the extent itself, but blocks that it needs; the object may end first */
    uint64_t kept_version; /* not 0: only whether the object still has this one */
} Errand;

/* Appends the bytes to `out` if it has them. Where unconfirmed ones hold, say so with
 * disk_cache_confirm. After a miss the caller is to run the errand and put its bytes, and for two
 * seconds at most all others are told that those are coming. */
CacheAnswer disk_cache_get(DiskCache *cache, const Extent *extent, Errand *errand, Buffer *out);
void disk_cache_confirm(DiskCache *cache, const Extent *extent);
void disk_cache_put(DiskCache *cache, const Errand *errand, CacheProof proof, Bytes bytes);

/* Only the object's last block is short, and may be empty. */
bool disk_cache_get_block(DiskCache *cache, const char *url, uint64_t version, uint64_t number,
                          Buffer *out);
void disk_cache_put_block(DiskCache *cache, const char *url, CacheProof proof, uint64_t number,
                          Bytes bytes);

/* A note of `size` bytes on an object, which holds for this run alone. */
bool disk_cache_get_note(DiskCache *cache, const char *url, void *note, size_t size);
void disk_cache_put_note(DiskCache *cache, const char *url, const void *note, size_t size);
