#include "engine/shared_state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/url.h"
#include "engine/trace.h"
#include "io/reader.h"
#include "source/stream.h"

enum {
    /* A training loop holds two batches as it takes the next, and a device copies two ahead. Slots
     * are reused newest first, so those that a consumer doesn't need are never touched. */
    LENDABLE_SLOTS = 4,
    USUALLY_LENT_SLOTS = 2,
    /* Tiny batches are made faster than a thread wakes, so more of them are kept in flight. */
    TINY_BATCHES_BYTES = 16 << 20,
    TINY_BATCHES_MOST = 16,
    /* Batches that wait for servers take at most this part of a rank's memory. */
    MEMORY_SHARE = 8,
    REMOTE_BATCHES_MOST = 256,
    HUGE_PAGE = 2 << 20,
    /* Of the free memory, the cache takes one part in so many, with --cache decoded and without. */
    DECODED_SHARE = 2,
    SHORTCUTS_SHARE = 4,
};

/* Address space for all the slots' heaps, small enough that hundreds of loaders fit a process. */
static const uint64_t HEAPS_SPACE = UINT64_C(256) << 30;

static int thread_count_of(const Settings *settings) {
    int64_t threads_each = workers_are_forked(settings) ? settings->workers.mp_worker_nthreads : 1;
    return (int)MAX(settings->workers.count * threads_each, 1);
}

static bool rows_are_remote(const Source *source) {
    Arena arena = {0};
    bool is_remote = false;
    for (size_t i = 0; source && i < source_group_count(source); i++) {
        GroupFacts group = source_group(source, i);
        Extent first = group.is_stream ? (Extent){0} : source_locate(source, group.first, &arena);
        is_remote |= first.path && url_is_remote(first.path);
    }
    arena_free(&arena);
    return is_remote;
}

/* A row in flight is a request in flight, and a server's delay is hidden only behind many. */
static uint64_t prefetch_for_servers(const Settings *settings, const SlotLayout *layout) {
    uint64_t rows = (uint64_t)thread_count_of(settings) * READER_MAX_DEPTH;
    uint64_t affordable = machine_memory_limit() / MAX(settings->workers.local_ranks, 1) /
                          MEMORY_SHARE / layout->slot_size;
    return MIN(MIN(DIVIDE_UP(rows, layout->rows) + 1, affordable), REMOTE_BATCHES_MOST);
}

uint32_t shared_state_prefetch(const Dataset *dataset, const SlotLayout *layout) {
    const Settings *settings = dataset->settings;
    if (!settings->workers.prefetch_may_grow)
        return settings->workers.prefetch;
    if (dataset->host && dataset->host->collates_slowly)
        return MAX(settings->workers.prefetch, settings->workers.count);
    if (rows_are_remote(dataset->source))
        return MAX((uint64_t)settings->workers.prefetch, prefetch_for_servers(settings, layout));
    bool size_is_known = layout->fields[0].kind == FIELD_DENSE;
    if (settings->workers.count == 0 || !size_is_known)
        return settings->workers.prefetch;
    return MAX((uint64_t)settings->workers.prefetch,
               MIN(TINY_BATCHES_BYTES / layout->slot_size, TINY_BATCHES_MOST));
}

/* Batches that workers haven't reached are of no use to a consumer that waits, and each keeps a
 * slot's memory in use. DataLoader's take none, and a data set object must cost no more here. */
static uint32_t lean_prefetch(const SharedState *shared) {
    enum { SPARE_BATCHES = 2 };
    const Dataset *dataset = shared->dataset;
    const WorkerSettings *workers = &dataset->settings->workers;
    if (!dataset_is_hosts(dataset) || !workers->prefetch_may_grow ||
        !workers_are_forked(dataset->settings))
        return shared->prefetch;
    return MAX(workers->prefetch - SPARE_BATCHES,
               dataset->host->collates_slowly ? workers->count - 1 : 1);
}

static bool check_ring_fits(const SharedState *shared, Error *error) {
    uint64_t slots = MAX(shared->prefetch, 1) + USUALLY_LENT_SLOTS;
    uint64_t limit = machine_memory_limit();
    if (shared->layout.slot_size <= limit / slots)
        return true;
    return FAIL(error, ERROR_SYSTEM,
                "%" PRIu64 " batches of %" PRIu64 " MiB don't fit the memory limit of %" PRIu64
                " MiB; lower --batch-size or --prefetch, or use a smaller --dtype",
                slots, shared->layout.slot_size >> 20, limit >> 20);
}

static bool map_ring(SharedState *shared, RegionSharing sharing, Error *error) {
    uint32_t slots = MAX(shared->prefetch, 1) + LENDABLE_SLOTS;
    uint64_t fixed_size = ROUND_UP(slots * shared->layout.slot_size, HUGE_PAGE);
    uint64_t space = MIN(HEAPS_SPACE, MAX(region_largest(sharing), fixed_size) - fixed_size);
    uint64_t heap = shared->layout.needs_heap ? MIN(space / slots, machine_memory_limit()) : 0;
    heap -= heap % HUGE_PAGE;
    /* A kernel that doesn't overcommit refuses address space too. */
    while (
        !region_map(&shared->ring, fixed_size + slots * heap, sharing, "the batch ring", error)) {
        if (heap <= HUGE_PAGE)
            return false;
        heap = heap / 2 - heap / 2 % HUGE_PAGE;
    }
    if (shared->layout.slot_size >= HUGE_PAGE)
        madvise(shared->ring.memory, fixed_size, MADV_HUGEPAGE);
    shared->shape = (RingShape){shared->ring.size, fixed_size, slots, LENDABLE_SLOTS};
    return true;
}

/* Unless it is set, a rank takes one part in `share` of its part of the free memory. */
static uint64_t cache_capacity(const Settings *settings, int share, RegionSharing sharing) {
    uint64_t capacity = settings->workers.cache_size == SETTING_AUTO
                            ? machine_memory_available() / share / settings->workers.local_ranks
                            : MIN((uint64_t)settings->workers.cache_size, machine_memory_limit());
    return MIN(capacity, region_largest(sharing) / (share / DECODED_SHARE));
}

static bool make_sample_cache(SharedState *shared, RegionSharing sharing, Error *error) {
    const Settings *settings = shared->dataset->settings;
    const SourceInfo *source = source_info(shared->dataset->source);
    if (shared->task || settings->workers.cache == CACHE_NONE || source->payload != PAYLOAD_ENCODED)
        return true;
    if (source->is_stream)
        return FAIL(
            error, ERROR_USAGE,
            "--cache decoded needs numbered samples, and %s is a stream, since %s; unpack it",
            stream_source_name(shared->dataset->source), source->stream_cause);
    if (settings->transform.fast_decode)
        return FAIL(error, ERROR_USAGE,
                    "--cache decoded keeps exact pixels, and --fast-decode changes them; use one");
    uint64_t size =
        sample_cache_table_size(shared->dataset) + cache_capacity(settings, DECODED_SHARE, sharing);
    shared->cache_memory = cache_memory_create(size, sharing, error);
    if (shared->cache_memory)
        shared->cache = sample_cache_create(shared->dataset, shared->cache_memory);
    return shared->cache != NULL;
}

static bool gains_from_shortcuts(const SharedState *shared) {
    const Settings *settings = shared->dataset->settings;
    bool reads_once = settings->order.epochs == 1 && !shared->layout.partner_count;
    if (shared->task || reads_once || settings->workers.cache_size == 0 ||
        settings->transform.decoder == DECODER_LIBJPEG)
        return false;
    const SourceInfo *source = source_info(shared->dataset->source);
    return !source->is_stream && source->payload == PAYLOAD_ENCODED;
}

/* A host starts an engine for each epoch. An entry is tied to its file's bytes, so the next engine
 * needs only a table of the same shape. */
static bool adopt_shortcut_cache(SharedState *shared, uint64_t capacity) {
    const Dataset *dataset = shared->dataset;
    const Host *host = dataset->host;
    if (!host || !host->keepsake || shared->cache_memory)
        return false;
    uint64_t shape = source_info(dataset->source)->count;
    for (int i = 0; i < dataset_spec(dataset)->count; i++)
        shape = random_mix(shape) + field_is_pixels(&dataset_spec(dataset)->fields[i]);
    void **root;
    shared->cache_memory =
        cache_memory_adopt(host->keepsake, host->keepsake_size, capacity, shape, &root);
    if (shared->cache_memory)
        shared->shortcuts = *root = *root ?: shortcut_cache_create(dataset, shared->cache_memory);
    return shared->cache_memory != NULL;
}

/* Nobody asked for it, so a run that can't have the memory goes on without. */
static void make_shortcut_cache(SharedState *shared, RegionSharing sharing) {
    if (!gains_from_shortcuts(shared))
        return;
    uint64_t capacity = cache_capacity(shared->dataset->settings, SHORTCUTS_SHARE, sharing);
    if (adopt_shortcut_cache(shared, capacity))
        return;
    Error unwanted;
    if (!shared->cache_memory)
        shared->cache_memory = cache_memory_create(capacity, sharing, &unwanted);
    if (shared->cache_memory)
        shared->shortcuts = shortcut_cache_create(shared->dataset, shared->cache_memory);
}

bool shared_state_map(SharedState *shared, bool share_ring, Error *error) {
    const Settings *settings = shared->dataset->settings;
    bool forks = workers_are_forked(settings);
    RegionSharing sharing = forks ? REGION_FORKED : REGION_PRIVATE;
    shared->trace_fd = -1;
    shared->thread_count = thread_count_of(settings);
    shared->prefetch = shared_state_prefetch(shared->dataset, &shared->layout);
    shared->lean_prefetch = lean_prefetch(shared);
    if (!shared->task && !source_info(shared->dataset->source)->is_stream &&
        settings->transform.decoder != DECODER_LIBJPEG)
        shared->seek_index = seek_index_open(shared->dataset->source);
    if (!check_ring_fits(shared, error) || !make_sample_cache(shared, sharing, error) ||
        !map_ring(shared, share_ring ? REGION_PASSED : sharing, error) ||
        !region_map(&shared->statuses, shared->thread_count * sizeof(WorkerStatus), sharing,
                    "the workers' status", error))
        return false;
    shared->board = board_create(shared->shape.slot_count, shared->layout.rows, sharing, error);
    make_shortcut_cache(shared, sharing);
    if (shared->board && settings->workers.trace)
        shared->trace_fd = trace_open(settings->workers.trace, shared->thread_count, error);
    return shared->board && (!settings->workers.trace || shared->trace_fd >= 0);
}

void shared_state_close(SharedState *shared) {
    if (shared->board && shared->trace_fd >= 0)
        trace_close(shared->trace_fd, shared->dataset->settings->workers.trace);
    board_destroy(shared->board);
    free(shared->sample_layout);
    buffer_free(&shared->host_notes);
    region_unmap(&shared->statuses);
    region_unmap(&shared->ring);
    cache_memory_destroy(shared->cache_memory);
    if (shared->seek_index)
        seek_index_close(shared->seek_index);
}
