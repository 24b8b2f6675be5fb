#include "engine/workshop.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base/url.h"
#include "engine/trace.h"
#include "io/reader.h"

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
};

/* Address space for all the slots' arenas, small enough that hundreds of loaders fit a process. */
static const uint64_t ARENAS_SPACE = UINT64_C(256) << 30;

static int thread_count_of(const Settings *settings) {
    int64_t threads_each = workers_are_forked(settings) ? settings->mp_worker_nthreads : 1;
    return (int)MAX(settings->workers * threads_each, 1);
}

static bool rows_are_remote(const Source *source) {
    if (!source || source_info(source)->is_stream)
        return false;
    Arena arena = {0};
    Location first;
    source_locate(source, 0, &arena, &first);
    bool is_remote = first.record.path && url_is_remote(first.record.path);
    arena_free(&arena);
    return is_remote;
}

/* A row in flight is a request in flight, and a server's delay is hidden only behind many. */
static uint64_t prefetch_for_servers(const Settings *settings, const BatchLayout *layout) {
    uint64_t rows = (uint64_t)thread_count_of(settings) * READER_MAX_DEPTH;
    uint64_t affordable =
        machine_memory_limit() / MAX(settings->local_ranks, 1) / MEMORY_SHARE / layout->slot_size;
    return MIN(MIN(DIVIDE_UP(rows, layout->rows) + 1, affordable), REMOTE_BATCHES_MOST);
}

uint32_t workshop_prefetch(const Pipeline *pipeline, const BatchLayout *layout) {
    const Settings *settings = pipeline->settings;
    if (!settings->prefetch_may_grow)
        return settings->prefetch;
    if (rows_are_remote(pipeline->source))
        return MAX((uint64_t)settings->prefetch, prefetch_for_servers(settings, layout));
    bool size_is_known = !layout->view_count || layout->views[0].image->kind == FIELD_DENSE;
    if (settings->workers == 0 || !size_is_known)
        return settings->prefetch;
    return MAX((uint64_t)settings->prefetch,
               MIN(TINY_BATCHES_BYTES / layout->slot_size, TINY_BATCHES_MOST));
}

static bool check_ring_fits(const Workshop *shop, Error *error) {
    uint64_t slots = MAX(shop->prefetch, 1) + USUALLY_LENT_SLOTS;
    uint64_t limit = machine_memory_limit();
    if (shop->layout.slot_size <= limit / slots)
        return true;
    return FAIL(error, ERROR_SYSTEM,
                "%" PRIu64 " batches of %" PRIu64 " MiB don't fit the memory limit of %" PRIu64
                " MiB; lower --batch-size or --prefetch, or use a smaller --dtype",
                slots, shop->layout.slot_size >> 20, limit >> 20);
}

static bool map_ring(Workshop *shop, RegionSharing sharing, Error *error) {
    uint32_t slots = MAX(shop->prefetch, 1) + LENDABLE_SLOTS;
    uint64_t fixed_size = ROUND_UP(slots * shop->layout.slot_size, HUGE_PAGE);
    uint64_t space = MIN(ARENAS_SPACE, MAX(region_largest(sharing), fixed_size) - fixed_size);
    uint64_t arena = shop->layout.needs_arena ? MIN(space / slots, machine_memory_limit()) : 0;
    arena -= arena % HUGE_PAGE;
    /* A kernel that doesn't overcommit refuses address space too. */
    while (!region_map(&shop->ring, fixed_size + slots * arena, sharing, "the batch ring", error)) {
        if (arena <= HUGE_PAGE)
            return false;
        arena = arena / 2 - arena / 2 % HUGE_PAGE;
    }
    if (shop->layout.slot_size >= HUGE_PAGE)
        madvise(shop->ring.memory, fixed_size, MADV_HUGEPAGE);
    shop->shape = (RingShape){shop->ring.size, fixed_size, slots, LENDABLE_SLOTS};
    return true;
}

static bool make_cache(Workshop *shop, RegionSharing sharing, Error *error) {
    const Settings *settings = shop->pipeline.settings;
    const SourceInfo *source = source_info(shop->pipeline.source);
    if (settings->cache == CACHE_NONE || source->payload != PAYLOAD_ENCODED)
        return true;
    if (source->is_stream)
        return FAIL(
            error, ERROR_USAGE,
            "--cache decoded needs numbered samples, and %s is a stream, since %s; unpack it",
            settings->sources.items[0], source->stream_cause);
    if (settings->fast_decode)
        return FAIL(error, ERROR_USAGE,
                    "--cache decoded keeps exact pixels, and --fast-decode changes them; use one");
    shop->cache = sample_cache_create(settings, source, sharing, error);
    return shop->cache != NULL;
}

bool workshop_equip(Workshop *shop, bool share_ring, Error *error) {
    const Settings *settings = shop->pipeline.settings;
    bool forks = workers_are_forked(settings);
    RegionSharing sharing = forks ? REGION_FORKED : REGION_PRIVATE;
    shop->trace_fd = -1;
    shop->thread_count = thread_count_of(settings);
    shop->prefetch = workshop_prefetch(&shop->pipeline, &shop->layout);
    if (!source_info(shop->pipeline.source)->is_stream && settings->decoder != DECODER_LIBJPEG)
        shop->seek_index = seek_index_open(shop->pipeline.source);
    if (!check_ring_fits(shop, error) || !make_cache(shop, sharing, error) ||
        !map_ring(shop, share_ring ? REGION_PASSED : sharing, error) ||
        !region_map(&shop->statuses, shop->thread_count * sizeof(WorkerStatus), sharing,
                    "the workers' status", error))
        return false;
    shop->board = board_create(shop->shape.slot_count, shop->layout.rows, sharing, error);
    if (shop->board && settings->trace)
        shop->trace_fd = trace_open(settings->trace, shop->thread_count, error);
    return shop->board && (!settings->trace || shop->trace_fd >= 0);
}

void workshop_close(Workshop *shop) {
    if (shop->board && shop->trace_fd >= 0)
        trace_close(shop->trace_fd);
    board_destroy(shop->board);
    region_unmap(&shop->statuses);
    region_unmap(&shop->ring);
    sample_cache_destroy(shop->cache);
    if (shop->seek_index)
        seek_index_close(shop->seek_index);
    pipeline_close(&shop->pipeline);
}
