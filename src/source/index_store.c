/* The file is a StoreHeader, a table of EntryPlaces sorted by id, the entries, and the magic again.
 * It is only ever replaced whole, so ranks that start together need no lock: each reads a whole
 * file, and the last to finish writes what the others wrote. */
#include "source/index_store.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/name_table.h"
#include "base/parallel.h"
#include "base/url.h"
#include "io/index_file.h"
#include "io/output_file.h"
#include "io/path.h"

static const char MAGIC[8] = "STOKERix";

enum {
    VERSION = 1,
    ALIGNMENT = 8,
    CHECKSUM_CHUNK = 4 << 20,
    CHECKSUM_THREADS = 8,
    STAMP_SAMPLED_BLOCKS = 256,
};

typedef struct {
    char magic[sizeof MAGIC];
    uint64_t version, slot_count, table_checksum;
} StoreHeader;

typedef struct {
    uint64_t id, offset, size, checksum;
} EntryPlace;

/* An entry that was found or added. */
typedef struct {
    uint64_t id;
    Buffer owned;
} AddedEntry;

typedef struct {
    uint64_t id;
    const char **names;
} SharedNames;

struct IndexStore {
    char *path;
    bool is_named; /* by --index */
    Timeout timeout;
    IndexFile file;
    Buffer slots; /* EntryPlace */
    PageCache *pages;

    pthread_mutex_t names_lock; /* guards these two, and is taken first */
    Buffer shared_names;        /* SharedNames */
    Arena names_arena;

    pthread_mutex_t lock; /* guards the rest */
    Buffer entries;       /* AddedEntry */
    bool has_new_entries, has_new_stamps;
};

typedef struct {
    Bytes bytes;
    _Atomic uint64_t sum;
} Checksum;

static void add_chunk(void *context, size_t chunk) {
    Checksum *checksum = context;
    size_t start = chunk * CHECKSUM_CHUNK;
    size_t size = MIN(checksum->bytes.size - start, CHECKSUM_CHUNK);
    checksum->sum += hash_bytes(checksum->bytes.data + start, size, chunk);
}

/* In chunks on several threads, since this is much of what reopening a large source costs. */
static uint64_t checksum_of(Bytes bytes) {
    Checksum checksum = {.bytes = bytes};
    size_t chunks = DIVIDE_UP(bytes.size, CHECKSUM_CHUNK);
    int threads = chunks > 1 ? MIN(machine_usable_cpus(), CHECKSUM_THREADS) : 1;
    parallel_for(chunks, threads, add_chunk, &checksum);
    return checksum.sum;
}

/* Hashes a name that may be relative, and may not be a file's. */
static uint64_t hash_place(const char *name, uint64_t seed) {
    char *resolved = url_is_remote(name) ? must_strdup(name) : realpath(name, NULL);
    if (!resolved && name[0] != '/') {
        char *folder = realpath(".", NULL);
        resolved = must_format("%s/%s", folder ? folder : "", name);
        free(folder);
    }
    if (resolved)
        url_remove_secrets(resolved); /* which change from run to run */
    Bytes place = bytes_of_text(resolved ? resolved : name);
    uint64_t hash = hash_bytes(place.data, place.size, seed);
    free(resolved);
    return hash;
}

static char *default_path(const SourceSettings *settings) {
    uint64_t hash = 0;
    for (size_t i = 0; i < settings->names.count; i++)
        hash = hash_place(settings->names.items[i], hash);
    if (settings->root)
        hash = hash_place(settings->root, hash);
    if (settings->path)
        hash = hash_bytes(settings->path, strlen(settings->path), hash);
    if (settings->split) /* whose loaders would otherwise push out each other's entries */
        hash = hash_bytes(settings->split, strlen(settings->split), hash + 1);

    char *name = must_format("%016" PRIx64 ".index", hash), *path = path_in_cache(name);
    free(name);
    return path;
}

/* Either magic will do, so that an index is known as one even when an end of it is damaged. */
static bool looks_like_index(const IndexFile *file) {
    char first[sizeof MAGIC], last[sizeof MAGIC];
    size_t size = MIN(file->size, sizeof MAGIC);
    return !index_file_read(file, 0, first, size) || !memcmp(first, MAGIC, size) ||
           !index_file_read(file, file->size - size, last, size) || !memcmp(last, MAGIC, size);
}

static void read_table(IndexStore *store) {
    StoreHeader header;
    Buffer *slots = &store->slots;
    if (!index_file_read(&store->file, 0, &header, sizeof header) ||
        memcmp(header.magic, MAGIC, sizeof MAGIC) != 0 || header.version != VERSION ||
        header.slot_count > store->file.size ||
        !index_file_load(&store->file, sizeof header, header.slot_count * sizeof(EntryPlace),
                         slots) ||
        header.table_checksum != hash_bytes(slots->data, slots->size, 0))
        buffer_free(slots);
}

static bool load(IndexStore *store, Error *error) {
    if (url_is_remote(store->path))
        return FAIL(error, ERROR_USAGE, "--index %s: must be a file; copy it to this machine",
                    store->path);
    if (!index_file_open(&store->file, store->path) && store->is_named)
        return FAIL(error, ERROR_USAGE, "--index %s: %s; name a file for the index", store->path,
                    errno_text(errno));
    if (store->is_named && !looks_like_index(&store->file))
        return FAIL(error, ERROR_USAGE,
                    "--index %s: this file is not a Stoker index; remove it or name another",
                    store->path);
    read_table(store);
    return true;
}

IndexStore *index_store_open(const SourceSettings *settings, Error *error) {
    IndexStore *store = NEW(IndexStore);
    pthread_mutex_init(&store->lock, NULL);
    pthread_mutex_init(&store->names_lock, NULL);
    store->pages = page_cache_create();
    store->is_named = settings->index != NULL;
    store->timeout = (Timeout){.seconds = settings->timeout, .network = settings->network};
    store->path = store->is_named ? must_strdup(settings->index) : default_path(settings);
    if (store->path && !load(store, error)) {
        index_store_close(store);
        return NULL;
    }
    return store;
}

void index_store_close(IndexStore *store) {
    if (!store)
        return;
    AddedEntry *entries = (AddedEntry *)store->entries.data;
    for (size_t i = 0; i < store->entries.size / sizeof *entries; i++)
        buffer_free(&entries[i].owned);
    buffer_free(&store->entries);
    buffer_free(&store->slots);
    index_file_close(&store->file);
    buffer_free(&store->shared_names);
    arena_free(&store->names_arena);
    pthread_mutex_destroy(&store->names_lock);
    pthread_mutex_destroy(&store->lock);
    page_cache_destroy(store->pages);
    free(store->path);
    free(store);
}

const char *index_store_path(const IndexStore *store) {
    return store->path;
}

PageCache *index_store_pages(const IndexStore *store) {
    return store->pages;
}

/* A named index may travel with its data, so it knows a file by its last name alone. */
static uint64_t entry_id(const IndexStore *store, const char *path, uint64_t stamp) {
    if (!store->is_named)
        return hash_place(path, stamp);
    Bytes name = path_name(url_before_query(bytes_of_text(path)));
    return hash_bytes(name.data, name.size, stamp);
}

/* For EntryPlace and AddedEntry, which both start with an id. */
static int compare_ids(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* `mark`, if not NULL, is one of the store's flags, to be set. */
static void keep(IndexStore *store, AddedEntry entry, bool *mark) {
    pthread_mutex_lock(&store->lock);
    buffer_append(&store->entries, &entry, sizeof entry);
    if (mark)
        *mark = true;
    pthread_mutex_unlock(&store->lock);
}

static bool find_by_id(IndexStore *store, uint64_t id, Bytes *entry) {
    size_t count = store->slots.size / sizeof(EntryPlace);
    const EntryPlace *slot =
        count ? bsearch(&id, store->slots.data, count, sizeof *slot, compare_ids) : NULL;
    Buffer bytes = {0};
    if (!slot || !index_file_load(&store->file, slot->offset, slot->size, &bytes) ||
        checksum_of(buffer_bytes(&bytes)) != slot->checksum) {
        buffer_free(&bytes);
        return false;
    }
    keep(store, (AddedEntry){id, bytes}, NULL);
    *entry = buffer_bytes(&bytes);
    return true;
}

bool index_store_find(IndexStore *store, const char *path, uint64_t stamp, Bytes *entry) {
    return find_by_id(store, entry_id(store, path, stamp), entry);
}

Bytes index_store_add(IndexStore *store, const char *path, uint64_t stamp, Buffer *entry) {
    AddedEntry added = {entry_id(store, path, stamp), *entry};
    *entry = (Buffer){0};
    keep(store, added, &store->has_new_entries);
    return buffer_bytes(&added.owned);
}

static const char **load_names(IndexStore *store, uint64_t id, size_t count, Bytes packed) {
    Bytes stored;
    if (!find_by_id(store, id, &stored)) {
        if (!packed.size)
            return NULL;
        AddedEntry entry = {.id = id};
        buffer_append(&entry.owned, packed.data, packed.size);
        keep(store, entry, &store->has_new_entries);
        stored = buffer_bytes(&entry.owned);
    }
    SharedNames added = {
        id, names_unpack(&(const char *){(const char *)stored.data}, count, &store->names_arena)};
    buffer_append(&store->shared_names, &added, sizeof added);
    return added.names;
}

const char **index_store_names(IndexStore *store, uint64_t id, size_t count, Bytes packed) {
    pthread_mutex_lock(&store->names_lock);
    const SharedNames *shared = (const SharedNames *)store->shared_names.data;
    size_t at = store->shared_names.size / sizeof *shared;
    while (at && shared[at - 1].id != id)
        at--;
    const char **names = at ? shared[at - 1].names : load_names(store, id, count, packed);
    pthread_mutex_unlock(&store->names_lock);
    return names;
}

uint64_t index_store_stamp(IndexStore *store, const char *path, const FileFacts *facts,
                           StampDepth depth) {
    if (!store->is_named || facts->is_folder || !facts->is_seekable)
        return facts->stamp;
    uint64_t id = hash_place(path, hash_bytes(&depth, sizeof depth, facts->stamp));
    uint64_t stamp = 0;
    Bytes known;
    if (find_by_id(store, id, &known) && known.size == sizeof stamp) {
        memcpy(&stamp, known.data, sizeof stamp);
        return stamp;
    }
    uint64_t blocks = depth == STAMP_ALL_BYTES ? UINT64_MAX : STAMP_SAMPLED_BLOCKS;
    if (!file_hash(path, store->timeout, blocks, &stamp, &(Error){0}))
        return facts->stamp; /* whoever indexes the file will meet the failure too */
    Buffer entry = {0};
    buffer_append(&entry, &stamp, sizeof stamp);
    keep(store, (AddedEntry){id, entry}, &store->has_new_stamps);
    return stamp;
}

static bool write_entries(OutputFile *file, const AddedEntry *entries, size_t count, Error *error) {
    static const uint8_t PADDING[ALIGNMENT] = {0};
    EntryPlace *slots = must_calloc(count, sizeof *slots);
    uint64_t offset = sizeof(StoreHeader) + count * sizeof *slots;
    for (size_t i = 0; i < count; i++) {
        Bytes bytes = buffer_bytes(&entries[i].owned);
        slots[i] = (EntryPlace){entries[i].id, offset, bytes.size, checksum_of(bytes)};
        offset += ROUND_UP(bytes.size, ALIGNMENT);
    }
    StoreHeader header = {.version = VERSION, .slot_count = count};
    memcpy(header.magic, MAGIC, sizeof MAGIC);
    header.table_checksum = hash_bytes(slots, count * sizeof *slots, 0);

    bool ok = output_file_write(file, &header, sizeof header, error) &&
              output_file_write(file, slots, count * sizeof *slots, error);
    free(slots);
    for (size_t i = 0; ok && i < count; i++) {
        Bytes bytes = buffer_bytes(&entries[i].owned);
        ok = output_file_write(file, bytes.data, bytes.size, error) &&
             output_file_write(file, PADDING, -bytes.size % ALIGNMENT, error);
    }
    return ok && output_file_write(file, MAGIC, sizeof MAGIC, error);
}

static bool write_store(IndexStore *store, Error *error) {
    AddedEntry *entries = (AddedEntry *)store->entries.data;
    size_t count = store->entries.size / sizeof *entries;
    qsort(entries, count, sizeof *entries, compare_ids);
    char *folder = must_format("%.*s.", BYTES_ARG(path_folder(bytes_of_text(store->path))));
    bool has_folder = make_folders(folder, error);
    free(folder);
    OutputFile *file = has_folder ? output_file_create(store->path, true, error) : NULL;
    if (!file)
        return false;
    if (!write_entries(file, entries, count, error)) {
        output_file_discard(file);
        return false;
    }
    return output_file_commit(file, error);
}

bool index_store_save(IndexStore *store, Error *error) {
    pthread_mutex_lock(&store->lock);
    index_file_close(&store->file);
    bool ok = true;
    if (store->path && (store->has_new_entries || store->has_new_stamps)) {
        /* New stamps only save time, so a copied index may lie in a read-only place. */
        bool is_needed = store->is_named && store->has_new_entries;
        Error ignored;
        ok = write_store(store, is_needed ? error : &ignored) || !is_needed;
        store->has_new_entries = store->has_new_stamps = false;
    }
    pthread_mutex_unlock(&store->lock);
    return ok;
}
