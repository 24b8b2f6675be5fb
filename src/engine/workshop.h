/* All that workers share. It is complete before the first of them starts, and only the regions that
 * it points to change after. */
#pragma once

#include "engine/batch/slot.h"
#include "engine/seek_index.h"
#include "engine/worker/meter.h"
#include "engine/worker/sample_cache.h"

typedef struct {
    Pipeline pipeline;
    BatchLayout layout;
    SeekIndex *seek_index; /* or NULL */
    SampleCache *cache;    /* or NULL */
    Region ring;
    RingShape shape;
    uint32_t prefetch;
    Board *board;
    int thread_count; /* that work on rows, over all workers */
    Region statuses;  /* a WorkerStatus for each */
    int trace_fd;     /* or -1 */
} Workshop;

/* Maps the shared memory, once `pipeline` and `layout` are filled in. Start from a zeroed
 * Workshop, and close it even if this fails or was never called. */
bool workshop_equip(Workshop *shop, bool share_ring, Error *error);
void workshop_close(Workshop *shop);

/* --prefetch, or where that is left open, what suits batches of this size. */
uint32_t workshop_prefetch(const Pipeline *pipeline, const BatchLayout *layout);

static inline Slot workshop_slot(const Workshop *shop, uint32_t number) {
    return slot_at(&shop->layout, shop->ring.memory, number);
}

static inline WorkerStatus *workshop_status(const Workshop *shop, int thread) {
    return (WorkerStatus *)shop->statuses.memory + thread;
}

static inline bool workers_are_forked(const Settings *settings) {
    return settings->workers > 0 && !settings->thread_pool;
}
