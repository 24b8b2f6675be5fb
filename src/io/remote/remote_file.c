#include "io/remote/remote_file.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/url.h"
#include "io/remote/client.h"
#include "io/remote/listing.h"
#include "io/remote/mistaken_url.h"
#include "io/remote/network.h"

enum {
    /* Passing over this much takes about as long as a new request. As much is kept behind the last
     * read, since parsers go back to the start of a record. */
    NEAR_BYTES = 2 << 20,
    RANGE_GROWTH = 32,
};

struct RemoteFile {
    char *url;
    Client *client;
    Download download; /* appends to `held` */
    Buffer held;
    uint64_t held_offset;
    uint64_t size, version;
    bool has_ranges;
    /* With a disk cache. */
    DiskCache *cache;
    bool is_lasting;
    uint64_t offered_end; /* the blocks that are held before it have been given to the cache */
    Buffer block;         /* the latest from the cache */
    uint64_t block_offset;
};

/* So that opening an object again in one run takes no request. */
typedef struct {
    uint64_t size, stamp, version, has_ranges, is_lasting;
} Opened;

static uint64_t held_end(const RemoteFile *file) {
    return file->held_offset + file->held.size;
}

static void ask(RemoteFile *file, uint64_t size) {
    client_start(file->client, &file->download,
                 &(HttpRange){.url = file->url,
                              .offset = held_end(file),
                              .size = size,
                              .version = file->version,
                              .runs_on = true,
                              .advice = mistaken_url_advice(file->url),
                              .out = &file->held});
}

/* Also those that were only passed over, as the images of a tar that is indexed. */
static void offer_blocks(RemoteFile *file) {
    uint64_t at = MAX(file->offered_end, ROUND_UP(file->held_offset, CACHE_BLOCK));
    uint64_t end = held_end(file);
    for (; file->cache && (at + CACHE_BLOCK <= end || (at <= end && end == file->size));
         at += CACHE_BLOCK)
        disk_cache_put_block(
            file->cache, file->url, (CacheProof){file->version, file->is_lasting}, at / CACHE_BLOCK,
            (Bytes){file->held.data + (at - file->held_offset), MIN(end - at, CACHE_BLOCK)});
    file->offered_end = at;
}

static void forget_before(RemoteFile *file, uint64_t offset) {
    if (offset < file->held_offset + 2 * (uint64_t)NEAR_BYTES || !file->held.size)
        return;
    offer_blocks(file);
    size_t spent = MIN(offset - NEAR_BYTES - file->held_offset, file->held.size);
    file->held.size -= spent;
    memmove(file->held.data, file->held.data + spent, file->held.size);
    file->held_offset += spent;
}

/* Until the bytes from `offset` to `end` are held, or the object has ended. */
static bool receive(RemoteFile *file, uint64_t offset, uint64_t end, Error *error) {
    const Transfer *transfer = &file->download.transfer;
    while (held_end(file) < MIN(end, file->size)) {
        forget_before(file, offset);
        if (!file->download.is_done) {
            client_work(file->client);
        } else if (transfer->error.kind != ERROR_NONE) {
            *error = transfer->error;
            return false;
        } else if (transfer->received < transfer->range.size) {
            file->size = held_end(file);
        } else {
            ask(file, MIN(MAX(end - held_end(file), RANGE_GROWTH * transfer->range.size),
                          file->size - held_end(file)));
        }
    }
    return true;
}

static bool hold(RemoteFile *file, uint64_t offset, uint64_t end, Error *error) {
    bool is_far = file->has_ranges && offset > held_end(file) + NEAR_BYTES;
    if (offset < file->size && (offset < file->held_offset || is_far)) {
        client_cancel(file->client, &file->download);
        file->held_offset = file->offered_end = offset;
        file->held.size = 0;
        ask(file, MAX(end - offset, FILE_HEAD_SIZE));
    }
    if (!receive(file, offset, end, error))
        return false;
    offer_blocks(file);
    return true;
}

static bool load_block(RemoteFile *file, uint64_t start) {
    if (file->block.size && file->block_offset == start)
        return true;
    file->block.size = 0;
    file->block_offset = start;
    if (!disk_cache_get_block(file->cache, file->url, file->version, start / CACHE_BLOCK,
                              &file->block))
        return false;
    if (file->block.size < CACHE_BLOCK)
        file->size = start + file->block.size;
    return true;
}

/* The bytes from `offset` on that take no request: those held, or else a block from the cache. */
static Bytes bytes_at_hand(RemoteFile *file, uint64_t offset) {
    if (offset >= file->held_offset && offset < held_end(file))
        return bytes_after(buffer_bytes(&file->held), offset - file->held_offset);
    bool is_cached = file->cache && load_block(file, offset - offset % CACHE_BLOCK);
    return is_cached ? bytes_after(buffer_bytes(&file->block), offset % CACHE_BLOCK) : (Bytes){0};
}

bool remote_file_read(RemoteFile *file, uint64_t offset, void *out, size_t size, size_t *got,
                      Error *error) {
    uint64_t end = offset + size, step = file->cache ? CACHE_BLOCK : 1;
    *got = 0;
    for (uint64_t at = offset; at < MIN(end, file->size); at = offset + *got) {
        Bytes bytes = bytes_at_hand(file, at);
        size_t count = MIN(bytes.size, end - at);
        if (count)
            memcpy((uint8_t *)out + *got, bytes.data, count);
        else if (at < file->size && !hold(file, at - at % step, ROUND_UP(end, step), error))
            return false;
        *got += count;
    }
    return true;
}

/* Without a validator it differs every time, so that no index is taken on trust. */
static uint64_t stamp_of(const RemoteFile *file) {
    const Transfer *transfer = &file->download.transfer;
    uint64_t validator = response_validator(&transfer->response);
    uint64_t seed =
        hash_bytes(&transfer->total, sizeof transfer->total, validator ? validator : clock_now()) |
        1;
    return hash_bytes(file->held.data, MIN(file->held.size, FILE_HEAD_SIZE), seed);
}

static bool ask_for_head(RemoteFile *file, Opened *opened, Error *error) {
    const Transfer *transfer = &file->download.transfer;
    ask(file, FILE_HEAD_SIZE);
    if (!receive(file, 0, FILE_HEAD_SIZE, error))
        return false;
    uint64_t size = MIN(file->size, transfer->total);
    *opened =
        (Opened){size, stamp_of(file), transfer->range.version,
                 transfer->has_ranges && size != SIZE_UNKNOWN, transfer_proof(transfer).is_lasting};
    if (file->cache)
        disk_cache_put_note(file->cache, file->url, opened, sizeof *opened);
    return true;
}

static bool read_facts(RemoteFile *file, FileFacts *facts, Error *error) {
    Opened opened;
    if (!(file->cache && disk_cache_get_note(file->cache, file->url, &opened, sizeof opened)) &&
        !ask_for_head(file, &opened, error)) {
        facts->is_missing = error->code == CAUSE_NOT_FOUND || error->code == CAUSE_REFUSED;
        return false;
    }
    file->size = opened.size;
    file->version = opened.version;
    file->has_ranges = opened.has_ranges;
    file->is_lasting = opened.is_lasting;
    offer_blocks(file);
    *facts = (FileFacts){.is_seekable = file->has_ranges || file->size == 0,
                         .size = file->size == SIZE_UNKNOWN ? 0 : file->size,
                         .stamp = opened.stamp,
                         .version = file->version};
    return true;
}

static bool find_object_or_folder(RemoteFile *file, FileFacts *facts, Error *error) {
    if (!url_is_store(bytes_of_text(file->url)))
        return read_facts(file, facts, error);
    if (*url_s3_key(file->url) && !text_ends_with(bytes_of_text(file->url), "/")) {
        bool found = read_facts(file, facts, error);
        /* Some stores show a folder as an empty object. */
        bool may_be_folder = found ? facts->size == 0 : facts->is_missing;
        if (!may_be_folder || !store_has_folder(file->client, file->url))
            return found;
    }
    *facts = (FileFacts){.is_folder = true};
    file->size = 0;
    return true;
}

RemoteFile *remote_file_open(const char *url, Timeout timeout, FileFacts *facts, Error *error) {
    RemoteFile *file = NEW(RemoteFile);
    file->url = must_strdup(url);
    file->size = SIZE_UNKNOWN;
    file->download.is_done = true;
    file->cache = network_cache(timeout.network);
    file->client = client_create(timeout, error);
    *facts = (FileFacts){0};
    if (file->client && find_object_or_folder(file, facts, error))
        return file;
    remote_file_close(file);
    return NULL;
}

void remote_file_close(RemoteFile *file) {
    client_destroy(file->client);
    buffer_free(&file->held);
    buffer_free(&file->block);
    free(file->url);
    free(file);
}
