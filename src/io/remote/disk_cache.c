#include "io/remote/disk_cache.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/url.h"
#include "io/output_file.h"
#include "io/path.h"
#include "io/remote/cache_file.h"
#include "io/remote/response.h"

typedef enum { KEY_EXTENT, KEY_BLOCK, KEY_NOTE } KeyKind;

static const uint64_t CLAIM_NANOSECONDS = 2000000000;

struct DiskCache {
    uint64_t size, started_at;
    uint64_t hosts; /* a hash of the settings that say where S3 and the hub are */
    pthread_mutex_t lock;
    bool has_tried;
    CacheFile *file;
    atomic_bool has_failed;
};

DiskCache *disk_cache_create(uint64_t size) {
    static const char *const HOSTS[] = {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_PROFILE",
                                        "HF_ENDPOINT"};
    DiskCache *cache = NEW(DiskCache);
    cache->size = size;
    cache->started_at = clock_wall();
    for (size_t i = 0; i < COUNT_OF(HOSTS); i++) {
        Bytes value = bytes_of_text(getenv(HOSTS[i]) ?: "");
        cache->hosts = hash_bytes(value.data, value.size, cache->hosts);
    }
    pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

void disk_cache_destroy(DiskCache *cache) {
    if (!cache)
        return;
    cache_file_close(cache->file);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

static CacheFile *open_file(uint64_t wanted) {
    char *folder = path_in_cache(""), *path = path_in_cache("remote.cache");
    Error error;
    error_set(&error, ERROR_SYSTEM, "there is no cache folder");
    uint64_t size = wanted;
    CacheFile *file =
        folder && make_folders(folder, &error) ? cache_file_open(path, &size, &error) : NULL;
    if (!file)
        notice("--disk-cache has no effect: %s; set XDG_CACHE_HOME to a folder on a local disk",
               error.message);
    else if (size != wanted)
        notice("--disk-cache: another run is using %s with %" PRIu64 " bytes, so that size holds",
               path, size);
    free(folder);
    free(path);
    return file;
}

static CacheFile *file_of(DiskCache *cache) {
    pthread_mutex_lock(&cache->lock);
    if (!cache->has_tried)
        cache->file = open_file(cache->size);
    cache->has_tried = true;
    pthread_mutex_unlock(&cache->lock);
    return cache->file;
}

/* No URL is stored, since one may hold a password. */
static CacheKey key_of(const DiskCache *cache, const char *url, KeyKind kind, uint64_t offset,
                       uint64_t size) {
    uint64_t facts[] = {kind, offset, size, url_is_store(bytes_of_text(url)) ? cache->hosts : 0};
    uint64_t seed = hash_bytes(facts, sizeof facts, 0);
    return (CacheKey){hash_bytes(url, strlen(url), seed), hash_bytes(url, strlen(url), ~seed)};
}

static CacheKey key_of_extent(const DiskCache *cache, const Extent *extent) {
    return key_of(cache, extent->path, KEY_EXTENT, extent->offset, extent->size);
}

/* `*version` is the object's as this run knows it, or 0; and then the one to confirm. */
static CacheAnswer get(DiskCache *cache, CacheKey key, uint64_t *version, Buffer *out) {
    size_t size_before = out->size;
    CacheNote note;
    if (!file_of(cache) || !cache_file_get(cache->file, key, &note, out))
        return CACHE_MISS;
    bool is_fresh = note.checked_at >= cache->started_at && note.checked_at <= clock_wall();
    if (is_fresh ? versions_agree(*version, note.version)
                 : note.is_lasting && *version == note.version)
        return CACHE_HIT;
    if (!*version && note.is_lasting) {
        *version = note.version;
        return CACHE_UNCONFIRMED;
    }
    out->size = size_before;
    return CACHE_MISS;
}

/* Several requests for the same bytes may have been under way. */
static void put(DiskCache *cache, CacheKey key, CacheProof proof, Bytes bytes) {
    Buffer kept = {0};
    bool is_wanted = file_of(cache) && !cache->has_failed &&
                     get(cache, key, &(uint64_t){proof.version}, &kept) != CACHE_HIT;
    buffer_free(&kept);
    CacheNote note = {proof.version, proof.is_lasting, clock_wall()};
    if (is_wanted && !cache_file_put(cache->file, key, note, bytes) &&
        !atomic_exchange(&cache->has_failed, true))
        notice("--disk-cache keeps no more: %s", errno_text(errno));
}

bool disk_cache_get_block(DiskCache *cache, const char *url, uint64_t version, uint64_t number,
                          Buffer *out) {
    return version &&
           get(cache, key_of(cache, url, KEY_BLOCK, number, version), &version, out) == CACHE_HIT;
}

void disk_cache_put_block(DiskCache *cache, const char *url, CacheProof proof, uint64_t number,
                          Bytes bytes) {
    put(cache, key_of(cache, url, KEY_BLOCK, number, proof.version), proof, bytes);
}

static uint64_t end_block(const Extent *extent) {
    return DIVIDE_UP(extent->offset + extent->size, CACHE_BLOCK);
}

/* Where it fails, `*number` is the first block that is missing. */
static bool gather_blocks(DiskCache *cache, const Extent *extent, uint64_t *number, Buffer *out) {
    size_t start = out->size, skipped = extent->offset % CACHE_BLOCK;
    *number = extent->offset / CACHE_BLOCK;
    while (*number < end_block(extent) && (out->size - start) % CACHE_BLOCK == 0 &&
           disk_cache_get_block(cache, extent->path, extent->version, *number, out))
        ++*number;
    bool is_whole = out->size >= start + skipped + extent->size;
    if (is_whole)
        memmove(out->data + start, out->data + start + skipped, extent->size);
    out->size = start + (is_whole ? extent->size : 0);
    return is_whole;
}

static ClaimOutcome claim(DiskCache *cache, CacheKey key) {
    uint64_t now = clock_wall();
    return cache_file_claim(cache->file, key, now - CLAIM_NANOSECONDS, now);
}

static ClaimOutcome claim_block(DiskCache *cache, const Extent *extent, uint64_t number) {
    return claim(cache, key_of(cache, extent->path, KEY_BLOCK, number, extent->version));
}

/* Without room for them, whole blocks would be a waste of the network. */
static CacheAnswer get_blocks(DiskCache *cache, const Extent *extent, Errand *errand, Buffer *out) {
    uint64_t first, tried = UINT64_MAX;
    ClaimOutcome outcome = CLAIM_FILLED;
    while (!gather_blocks(cache, extent, &first, out)) {
        if (cache->has_failed || cache_file_is_full(cache->file) || first == end_block(extent))
            return CACHE_MISS;
        /* A block that is there may have come just now. If not, it is stale or damaged. */
        if (first != tried && (outcome = claim_block(cache, extent, tried = first)) == CLAIM_FILLED)
            continue;
        if (outcome == CLAIM_TAKEN)
            return CACHE_COMING;
        uint64_t end = first + 1;
        while (end < end_block(extent) &&
               (outcome == CLAIM_FILLED || claim_block(cache, extent, end) == CLAIM_MADE))
            end++;
        errand->extent.offset = first * CACHE_BLOCK;
        errand->extent.size = (end - first) * CACHE_BLOCK;
        errand->is_blocks = true;
        return CACHE_MISS;
    }
    return CACHE_HIT;
}

static bool is_in_blocks(const Extent *extent) {
    return extent->version && extent->size != EXTENT_WHOLE_FILE;
}

CacheAnswer disk_cache_get(DiskCache *cache, const Extent *extent, Errand *errand, Buffer *out) {
    *errand = (Errand){.extent = *extent};
    if (!file_of(cache))
        return CACHE_MISS;
    if (is_in_blocks(extent))
        return get_blocks(cache, extent, errand, out);
    CacheKey key = key_of_extent(cache, extent);
    uint64_t version = extent->version;
    CacheAnswer answer = get(cache, key, &version, out);
    ClaimOutcome outcome =
        answer == CACHE_MISS && !cache->has_failed ? claim(cache, key) : CLAIM_MADE;
    if (outcome == CLAIM_FILLED) /* just now, unless with something stale */
        answer = get(cache, key, &version, out);
    errand->kept_version = answer == CACHE_UNCONFIRMED ? version : 0;
    return outcome == CLAIM_TAKEN ? CACHE_COMING : answer;
}

void disk_cache_confirm(DiskCache *cache, const Extent *extent) {
    cache_file_touch(cache->file, key_of_extent(cache, extent), clock_wall());
}

void disk_cache_put(DiskCache *cache, const Errand *errand, CacheProof proof, Bytes bytes) {
    const Extent *extent = &errand->extent;
    if (!is_in_blocks(extent) && (extent->size == EXTENT_WHOLE_FILE || extent->size == bytes.size))
        put(cache, key_of_extent(cache, extent), proof, bytes);
    for (size_t at = 0; errand->is_blocks && at < bytes.size; at += CACHE_BLOCK)
        disk_cache_put_block(cache, extent->path, proof, (extent->offset + at) / CACHE_BLOCK,
                             (Bytes){bytes.data + at, MIN(bytes.size - at, CACHE_BLOCK)});
}

bool disk_cache_get_note(DiskCache *cache, const char *url, void *note, size_t size) {
    Buffer kept = {0};
    bool is_found =
        get(cache, key_of(cache, url, KEY_NOTE, 0, size), &(uint64_t){0}, &kept) == CACHE_HIT;
    if (is_found)
        memcpy(note, kept.data, size);
    buffer_free(&kept);
    return is_found;
}

void disk_cache_put_note(DiskCache *cache, const char *url, const void *note, size_t size) {
    put(cache, key_of(cache, url, KEY_NOTE, 0, size), (CacheProof){0}, (Bytes){note, size});
}
