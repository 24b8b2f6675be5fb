/* Version 1 is a CacheHeader on a page of its own, a hash table of BlockPlaces, and the circle of
 * values, each behind its BlockHeader. A position counts all bytes ever written to the circle.
 * Readers take no lock.
 */
#include "io/remote/cache_file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/hash.h"
#include "base/memory.h"

static const char MAGIC[8] = "STOKERdc";

static const uint64_t CLAIMED = UINT64_MAX; /* in place of a slot's size */

enum {
    VERSION = 1,
    PAGE = 4096,
    BUCKET_SLOTS = 16,
    /* The table allows for tiny values in a small file, and for usual ones in a large one. */
    SMALL_FILE = 1 << 30,
    SMALL_BYTES_A_SLOT = 1 << 10,
    BYTES_A_SLOT = 8 << 10,
    SPARE_SHARE = 64, /* of the size, left to the file system's own blocks */
    /* The bytes that are locked: one for a moment to change the header or the table, and one,
     * shared, for as long as the file is in use. */
    CHANGE_LOCK = 0,
    USE_LOCK = 1,
    LOCK_TRIES = 1000,
};

typedef struct {
    char magic[sizeof MAGIC];
    uint64_t version, size;
    uint64_t head, kept_from; /* positions */
} CacheHeader;

typedef struct {
    uint64_t key, position, size, checked_at;
} BlockPlace;

typedef struct {
    uint64_t version, is_lasting, checksum;
} BlockHeader;

struct CacheFile {
    int fd;
    uint64_t bucket_count, circle_start, circle_size;
    pthread_mutex_t lock;        /* the file's lock is the process's, so threads take this first */
    bool is_stuck;               /* the lock could not be had */
    _Atomic uint64_t full_since; /* the `kept_from` under which a value found no room, + 1; or 0 */
};

static bool set_lock(const CacheFile *file, int command, short type, off_t byte) {
    struct flock range = {.l_type = type, .l_start = byte, .l_len = 1};
    return fcntl(file->fd, command, &range) == 0;
}

/* A holder that is stopped must not stop others, so the wait is short, and made once. */
static bool lock(CacheFile *file) {
    pthread_mutex_lock(&file->lock);
    for (int tries = file->is_stuck ? 0 : LOCK_TRIES;; tries--) {
        file->is_stuck = !set_lock(file, F_SETLK, F_WRLCK, CHANGE_LOCK);
        if (!file->is_stuck)
            return true;
        if (!tries || (errno != EAGAIN && errno != EACCES))
            break;
        poll(NULL, 0, 1);
    }
    pthread_mutex_unlock(&file->lock);
    return false;
}

static void unlock(CacheFile *file) {
    set_lock(file, F_SETLK, F_UNLCK, CHANGE_LOCK);
    pthread_mutex_unlock(&file->lock);
}

static bool read_at(const CacheFile *file, void *out, size_t size, uint64_t offset) {
    return read_fully_at(file->fd, out, size, offset) == (ssize_t)size;
}

static bool write_at(const CacheFile *file, const void *data, size_t size, uint64_t offset) {
    errno = ENOSPC; /* for a short write */
    return pwrite(file->fd, data, size, (off_t)offset) == (ssize_t)size;
}

static bool read_header(const CacheFile *file, CacheHeader *header) {
    return read_at(file, header, sizeof *header, 0) &&
           memcmp(header->magic, MAGIC, sizeof MAGIC) == 0 && header->version == VERSION &&
           header->size <= INT64_MAX && header->head <= INT64_MAX;
}

static void lay_out(CacheFile *file, uint64_t size) {
    uint64_t slots = MIN(size, SMALL_FILE) / SMALL_BYTES_A_SLOT + size / BYTES_A_SLOT;
    file->bucket_count = slots / BUCKET_SLOTS + 1;
    file->circle_start =
        PAGE + ROUND_UP(file->bucket_count * BUCKET_SLOTS * sizeof(BlockPlace), PAGE);
    file->circle_size = size - MIN(size, file->circle_start + size / SPARE_SHARE);
}

static bool join(CacheFile *file, uint64_t *size) {
    CacheHeader header;
    bool is_whole = read_header(file, &header);
    bool is_alone = set_lock(file, F_OFD_SETLK, F_WRLCK, USE_LOCK);
    if (!is_whole || (header.size != *size && is_alone)) {
        header = (CacheHeader){.version = VERSION, .size = *size};
        memcpy(header.magic, MAGIC, sizeof MAGIC);
        if (ftruncate(file->fd, 0) != 0)
            return false;
    }
    header.kept_from = header.head;
    lay_out(file, *size = header.size);
    return set_lock(file, F_OFD_SETLK, F_RDLCK, USE_LOCK) &&
           write_at(file, &header, sizeof header, 0);
}

CacheFile *cache_file_open(const char *path, uint64_t *size, Error *error) {
    CacheFile *file = NEW(CacheFile);
    pthread_mutex_init(&file->lock, NULL);
    file->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    bool is_locked = file->fd >= 0 && lock(file), ok = is_locked && join(file, size);
    if (!ok)
        error_set(error, ERROR_SYSTEM, "%s: %s", path, errno_text(errno));
    if (is_locked)
        unlock(file);
    if (ok)
        return file;
    cache_file_close(file);
    return NULL;
}

void cache_file_close(CacheFile *file) {
    if (!file)
        return;
    if (file->fd >= 0)
        close(file->fd);
    pthread_mutex_destroy(&file->lock);
    free(file);
}

/* The key's slot, or else the one to give it: the oldest of its bucket. Returns its offset. */
static uint64_t find_slot(const CacheFile *file, CacheKey key, BlockPlace *slot) {
    BlockPlace bucket[BUCKET_SLOTS] = {0};
    uint64_t offset = PAGE + key.place % file->bucket_count * sizeof bucket;
    read_at(file, bucket, sizeof bucket, offset); /* the file may end before it */
    size_t best = 0;
    for (size_t i = 1; i < BUCKET_SLOTS && bucket[best].key != key.place; i++) {
        if (bucket[i].key == key.place || bucket[i].position < bucket[best].position ||
            !bucket[i].key)
            best = i;
    }
    *slot = bucket[best];
    return offset + best * sizeof *slot;
}

static uint64_t offset_of(const CacheFile *file, uint64_t position) {
    return file->circle_start + position % file->circle_size;
}

static uint64_t checksum_of(CacheKey key, uint64_t position, const BlockHeader *entry,
                            Bytes value) {
    uint64_t facts[] = {key.place, key.check, position, entry->version, entry->is_lasting};
    return hash_bytes(value.data, value.size, hash_bytes(facts, sizeof facts, 0));
}

bool cache_file_get(CacheFile *file, CacheKey key, CacheNote *note, Buffer *out) {
    BlockPlace slot;
    BlockHeader entry;
    find_slot(file, key, &slot);
    if (slot.key != key.place || slot.size >= MIN(file->circle_size, INT32_MAX))
        return false;
    uint64_t offset = offset_of(file, slot.position);
    uint8_t *value = buffer_extend(out, slot.size);
    if (read_at(file, &entry, sizeof entry, offset) &&
        read_at(file, value, slot.size, offset + sizeof entry) &&
        entry.checksum == checksum_of(key, slot.position, &entry, (Bytes){value, slot.size})) {
        *note = (CacheNote){entry.version, entry.is_lasting, slot.checked_at};
        return true;
    }
    out->size -= slot.size;
    return false;
}

/* A value never wraps around the circle's end. */
static bool reserve(CacheFile *file, uint64_t size, uint64_t *position) {
    CacheHeader header = {0};
    if (!lock(file))
        return false;
    bool ok = read_header(file, &header) && size <= file->circle_size;
    if (ok) {
        uint64_t left = file->circle_size - header.head % file->circle_size;
        *position = header.head + (size > left ? left : 0);
        header.head = *position + size;
        ok = header.head - header.kept_from <= file->circle_size &&
             write_at(file, &header, sizeof header, 0);
    }
    file->full_since = ok ? 0 : header.kept_from + 1;
    unlock(file);
    return ok;
}

bool cache_file_is_full(CacheFile *file) {
    CacheHeader header;
    if (!file->circle_size)
        return true;
    return file->full_since &&
           (!read_header(file, &header) || file->full_since == header.kept_from + 1);
}

ClaimOutcome cache_file_claim(CacheFile *file, CacheKey key, uint64_t since, uint64_t now) {
    if (cache_file_is_full(file) || !lock(file))
        return CLAIM_MADE;
    BlockPlace slot;
    uint64_t offset = find_slot(file, key, &slot);
    ClaimOutcome outcome = CLAIM_MADE;
    if (slot.key == key.place && slot.size != CLAIMED)
        outcome = CLAIM_FILLED;
    else if (slot.key == key.place && slot.checked_at > since && slot.checked_at < 2 * now - since)
        outcome = CLAIM_TAKEN;
    else
        write_at(file, &(BlockPlace){key.place, .size = CLAIMED, .checked_at = now}, sizeof slot,
                 offset);
    unlock(file);
    return outcome;
}

static void withdraw_claim(CacheFile *file, CacheKey key) {
    BlockPlace slot;
    find_slot(file, key, &slot);
    if (slot.key != key.place || slot.size != CLAIMED || !lock(file))
        return;
    uint64_t offset = find_slot(file, key, &slot);
    if (slot.size == CLAIMED)
        write_at(file, &(BlockPlace){0}, sizeof slot, offset);
    unlock(file);
}

bool cache_file_put(CacheFile *file, CacheKey key, CacheNote note, Bytes value) {
    BlockPlace slot = {.key = key.place, .size = value.size, .checked_at = note.checked_at}, old;
    if (!reserve(file, sizeof(BlockHeader) + value.size, &slot.position)) {
        withdraw_claim(file, key);
        return true;
    }
    BlockHeader entry = {.version = note.version, .is_lasting = note.is_lasting};
    entry.checksum = checksum_of(key, slot.position, &entry, value);
    uint64_t offset = offset_of(file, slot.position);
    if (!write_at(file, &entry, sizeof entry, offset) ||
        !write_at(file, value.data, value.size, offset + sizeof entry))
        return false;
    if (!lock(file))
        return true;
    bool ok = write_at(file, &slot, sizeof slot, find_slot(file, key, &old));
    unlock(file);
    return ok;
}

void cache_file_touch(CacheFile *file, CacheKey key, uint64_t checked_at) {
    if (!lock(file))
        return;
    BlockPlace slot;
    uint64_t offset = find_slot(file, key, &slot);
    slot.checked_at = checked_at;
    if (slot.key == key.place)
        write_at(file, &slot, sizeof slot, offset);
    unlock(file);
}
