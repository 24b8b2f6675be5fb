/* All that workers share. It is complete before the first of them starts, and only the regions that
 * it points to change after. */
#pragma once

#include "engine/batch/slot.h"
#include "engine/seek_index.h"
#include "engine/task.h"
#include "engine/worker/meter.h"
#include "engine/worker/sample_cache.h"
#include "engine/worker/shortcut_cache.h"

typedef struct {
    const Dataset *dataset;
    const Task *task; /* NULL where batches are made */
    SlotLayout layout;
    SlotLayout *sample_layout; /* of one row, where the host makes batches of our fields; or NULL */
    Buffer host_notes;         /* the JSON of HOST_START */
    SeekIndex *seek_index;     /* or NULL */
    CacheMemory *cache_memory; /* holds the next two; each may be NULL */
    SampleCache *cache;
    ShortcutCache *shortcuts;
    Region ring;
    RingShape shape;
    uint32_t prefetch;
    uint32_t lean_prefetch; /* in its place, while the consumer waits for each batch */
    Board *board;
    int thread_count; /* that work on rows, over all workers */
    Region statuses;  /* a WorkerStatus for each */
    int trace_fd;     /* or -1 */
} SharedState;

/* Maps the shared memory, once `dataset`, `task` and `layout` are filled in. Start from a zeroed
 * SharedState, and close it even if this fails or was never called. */
bool shared_state_map(SharedState *shared, bool share_ring, Error *error);
void shared_state_close(SharedState *shared);

/* --prefetch, or where that is left open, what suits batches of this size. */
uint32_t shared_state_prefetch(const Dataset *dataset, const SlotLayout *layout);

static inline Slot shared_state_slot(const SharedState *shared, uint32_t number) {
    return slot_at(&shared->layout, shared->ring.memory, number);
}

static inline WorkerStatus *shared_state_status(const SharedState *shared, int thread) {
    return (WorkerStatus *)shared->statuses.memory + thread;
}

static inline bool workers_are_forked(const Settings *settings) {
    return settings->workers.count > 0 && !settings->workers.thread_pool;
}
