#include "engine/engine.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "engine/batch/hosted_layouts.h"
#include "engine/batch/parcels.h"
#include "engine/batch/phases.h"
#include "engine/batch/task_feed.h"
#include "engine/dataset_open.h"
#include "engine/describe.h"
#include "engine/fault_log.h"
#include "engine/pool/worker_pool.h"
#include "engine/row_notices.h"
#include "engine/trace.h"

/* Waking the engine and the consumer for each tiny batch costs a tenth of the rate. With a deep
 * queue of them the engine naps instead, and takes several at once. */
enum { NAP_BATCHES = 4, NAP_LEAST_QUEUE = 12, NAP_MOST_NANOSECONDS = 4000000 };

struct Engine {
    SharedState shared;
    Dataset own_dataset; /* a task brings its own */
    Feed *feed;          /* either this, */
    TaskFeed *task_feed; /* or this */
    WorkerPool *pool;
    SlotNotes *notes;
    uint32_t *free_slots; /* a stack */
    uint32_t free_count;
    uint64_t requested, dealt, delivered; /* since the last seek */
    FeedStatus feed_status;
    Error feed_failure; /* due once the batches before it have left */
    Error failure;      /* already reported, and repeated until a seek */
    bool has_moved;     /* since the last wait, in a way that no signal will announce */
    RowNotices notices;
    bool is_within_epoch; /* the batch that was dealt last has more after it */
    bool is_stopped, is_stuck;
    FaultLog faults_seen;
    Arena scratch;
    uint64_t last_delivery, delivery_interval; /* nanoseconds; the second is a running mean */
    uint64_t serial_nanoseconds;
    Buffer trace_events;
};

static bool start(Engine *engine, bool share_ring, Error *error) {
    SharedState *shared = &engine->shared;
    if (!shared_state_map(shared, share_ring, error))
        return false;
    uint32_t slots = shared->shape.slot_count;
    engine->notes = must_calloc(slots, sizeof *engine->notes);
    engine->free_slots = must_calloc(slots, sizeof *engine->free_slots);
    while (engine->free_count < slots)
        engine_release(engine, slots - 1 - engine->free_count);
    engine->pool = worker_pool_start(shared, error);
    return engine->pool != NULL;
}

static bool plan_batches(Engine *engine, const Settings *settings, const EngineUse *use,
                         Error *error) {
    Dataset *dataset = &engine->own_dataset;
    /* A device finishes whole tensors; listed images are finished here and only copied there. */
    bool device_finishes = use->device_finishes && settings->transform.batchify != BATCHIFY_LIST;
    device_finishes &= !use->host || !use->host->makes_batches;
    engine->shared.dataset = dataset;
    DatasetUse dataset_use = {.leave_finish = device_finishes, .host = use->host};
    if (!dataset_open(dataset, settings, dataset_use, error))
        return false;
    if (use->device_finishes)
        parcels_tell_of_obstacle(dataset);
    engine->feed = feed_open(dataset, use->order_is_given, error);
    if (engine->feed && use->host)
        return hosted_layouts_plan(&engine->shared, engine->feed, device_finishes, error);
    return engine->feed && layout_plan(&engine->shared.layout, dataset,
                                       feed_most_rows(engine->feed), device_finishes, error);
}

Engine *engine_open(const Settings *settings, const EngineUse *use, Error *error) {
    Engine *engine = NEW(Engine);
    engine->faults_seen.settings = settings;
    if (plan_batches(engine, settings, use, error) && start(engine, use->share_ring, error))
        return engine;
    engine_close(engine);
    return NULL;
}

Engine *engine_open_task(const Dataset *dataset, const Task *task, Error *error) {
    Engine *engine = NEW(Engine);
    engine->faults_seen.settings = dataset->settings;
    engine->shared.dataset = dataset;
    engine->shared.task = task;
    engine->task_feed = task_feed_open(dataset, task);
    layout_plan_task(&engine->shared.layout, TASK_ROWS);
    if (start(engine, false, error))
        return engine;
    engine_close(engine);
    return NULL;
}

Slot engine_slot(const Engine *engine, uint32_t number) {
    return shared_state_slot(&engine->shared, number);
}

bool engine_stop(Engine *engine) {
    if (!engine->is_stopped) {
        engine->is_stuck = !worker_pool_stop(engine->pool);
        fault_log_finish(&engine->faults_seen);
    }
    engine->is_stopped = true;
    return !engine->is_stuck;
}

bool engine_close(Engine *engine) {
    if (!engine)
        return true;
    bool all_ended = engine_stop(engine);
    feed_close(engine->feed);
    task_feed_close(engine->task_feed);
    if (!all_ended) /* a stuck thread may still use all the rest */
        return false;
    for (uint32_t slot = 0; engine->notes && slot < engine->shared.shape.slot_count; slot++)
        buffer_free(&engine->notes[slot].passed_faults);
    shared_state_close(&engine->shared);
    dataset_close(&engine->own_dataset);
    arena_free(&engine->scratch);
    buffer_free(&engine->trace_events);
    free(engine->notes);
    free(engine->free_slots);
    free(engine);
    return true;
}

RingShape engine_ring_shape(const Engine *engine) {
    return engine->shared.shape;
}

uint8_t *engine_ring_memory(const Engine *engine) {
    return engine->shared.ring.memory;
}

int engine_ring_fd(const Engine *engine) {
    return engine->shared.ring.fd;
}

void engine_describe(const Engine *engine, Buffer *json) {
    describe_run(engine->shared.dataset, &engine->shared.layout, engine->feed, json);
}

int64_t engine_epoch_batches(const Engine *engine, uint64_t epoch) {
    return feed_epoch_batches(engine->feed, epoch);
}

const Dataset *engine_dataset(const Engine *engine) {
    return engine->shared.dataset;
}

const SlotLayout *engine_layout(const Engine *engine) {
    return &engine->shared.layout;
}

StageTotals engine_stage_totals(const Engine *engine) {
    StageTotals totals = {.serial_nanoseconds = engine->serial_nanoseconds,
                          .threads = engine->shared.thread_count};
    for (int thread = 0; thread < totals.threads; thread++) {
        for (Stage stage = 0; stage < STAGE_COUNT; stage++)
            totals.nanoseconds[stage] +=
                shared_state_status(&engine->shared, thread)->nanoseconds[stage];
    }
    if (engine->shared.shortcuts)
        totals.shortcut_uses = shortcut_cache_uses(engine->shared.shortcuts);
    if (engine->shared.cache_memory)
        totals.cache_bytes = cache_memory_used(engine->shared.cache_memory);
    return totals;
}

void engine_request(Engine *engine) {
    fault_log_take(&engine->faults_seen, ++engine->requested);
    engine->has_moved = true;
}

void engine_release(Engine *engine, uint32_t slot) {
    engine->free_slots[engine->free_count++] = slot;
    engine->has_moved = true;
}

static void book_serial_work(Engine *engine, const char *name, uint64_t start) {
    uint64_t end = clock_now();
    engine->serial_nanoseconds += end - start;
    if (engine->shared.trace_fd >= 0) {
        trace_add(&engine->trace_events, engine->shared.thread_count, name, start, end);
        trace_flush(engine->shared.trace_fd, &engine->trace_events);
    }
}

/* The host's code runs for no batch that a seek is likely to drop. */
static bool may_run_ahead(const Engine *engine) {
    const Host *host = engine->shared.dataset->host;
    return !host || (host->waits_for_epochs ? engine->is_within_epoch : engine->requested > 0);
}

static Phase phase_of(const Engine *engine, uint32_t slot) {
    return shared_state_slot(&engine->shared, slot).header->phase;
}

/* All of it once a finished batch waits: for the consumer, or behind a slow one. */
static uint32_t present_prefetch(const Engine *engine) {
    const SharedState *shared = &engine->shared;
    bool is_lean =
        shared->lean_prefetch < shared->prefetch && engine->delivered <= engine->requested;
    for (uint32_t place = 0; is_lean && place < board_queue_length(shared->board); place++)
        is_lean = phase_of(engine, board_queued_slot(shared->board, place)) < PHASE_READY;
    return is_lean ? shared->lean_prefetch : shared->prefetch;
}

static bool may_deal(const Engine *engine) {
    uint64_t ahead = may_run_ahead(engine) ? present_prefetch(engine) : 0;
    return engine->feed_status == FEED_DEALT && engine->free_count > 0 &&
           engine->dealt < engine->requested + ahead;
}

static void deal(Engine *engine) {
    uint64_t start = clock_now();
    const RingShape *shape = &engine->shared.shape;
    uint32_t number = engine->free_slots[engine->free_count - 1];
    Slot slot = shared_state_slot(&engine->shared, number);
    SlotHeader *header = slot.header;
    uint64_t heap_size = (shape->size - shape->fixed_size) / shape->slot_count;
    header->heap_next = header->heap_start = shape->fixed_size + number * heap_size;
    header->heap_end = header->heap_start + heap_size;
    header->parcel_room_taken = 0;
    memset((void *)header->lanes, 0, sizeof header->lanes);
    header->phase = PHASE_LOAD;
    header->is_dropped = false;
    engine->notes[number].passed_faults.size = 0;
    engine->feed_status = engine->feed
                              ? feed_deal(engine->feed, &slot, &engine->feed_failure)
                              : task_feed_deal(engine->task_feed, &slot, &engine->feed_failure);
    if (engine->feed_status != FEED_DEALT)
        return;
    engine->free_count--;
    engine->dealt++;
    engine->is_within_epoch = !header->batch.ends_epoch;
    board_enqueue(engine->shared.board, number);
    board_post(engine->shared.board, number, header->batch.rows);
    book_serial_work(engine, "deal", start);
}

static bool has_posted_rows(const Engine *engine) {
    for (uint32_t place = 0; place < board_queue_length(engine->shared.board); place++) {
        if (phase_of(engine, board_queued_slot(engine->shared.board, place)) < PHASE_READY)
            return true;
    }
    return false;
}

static void advance_complete_slots(Engine *engine) {
    Board *board = engine->shared.board;
    for (uint32_t place = 0; place < board_queue_length(board); place++) {
        uint32_t slot = board_queued_slot(board, place);
        if (phase_of(engine, slot) >= PHASE_READY || !board_is_complete(board, slot))
            continue;
        uint64_t start = clock_now();
        phases_advance(&engine->shared, engine->feed, slot, &engine->notes[slot], &engine->scratch);
        book_serial_work(engine, "assemble", start);
    }
}

static bool accept_batch(Engine *engine, const Slot *slot, const SlotNotes *notes) {
    if (slot->header->phase == PHASE_FAILED) {
        engine->failure = notes->failure;
        return false;
    }
    if (!fault_log_deliver(&engine->faults_seen, buffer_bytes(&notes->passed_faults),
                           slot->header->batch.ends_epoch, &engine->failure))
        return false;
    fault_log_take(&engine->faults_seen, engine->requested);
    row_notices_tell(&engine->notices, engine->shared.dataset, slot, &engine->scratch);
    return true;
}

static void note_delivery(Engine *engine) {
    enum { AVERAGED_OVER = 16 };
    uint64_t now = clock_now();
    uint64_t interval = MIN(now - engine->last_delivery, 2 * NAP_MOST_NANOSECONDS);
    engine->delivery_interval =
        ((AVERAGED_OVER - 1) * engine->delivery_interval + interval) / AVERAGED_OVER;
    engine->last_delivery = now;
    engine->delivered++;
}

static bool deliver(Engine *engine, Delivery *delivery) {
    Board *board = engine->shared.board;
    advance_complete_slots(engine);
    while (board_queue_length(board) && engine->failure.kind == ERROR_NONE) {
        uint32_t number = board_queued_slot(board, 0);
        Slot slot = shared_state_slot(&engine->shared, number);
        if (slot.header->phase < PHASE_READY)
            break;
        board_dequeue(board);
        if (!slot.header->is_dropped && accept_batch(engine, &slot, &engine->notes[number])) {
            note_delivery(engine);
            *delivery = (Delivery){number, (uint8_t *)&slot.header->batch - slot.ring};
            return true;
        }
        engine_release(engine, number);
    }
    return false;
}

static EngineStatus look_for_batch(Engine *engine, Delivery *delivery) {
    /* Reading a stream may block, so a finished batch goes first, and one is dealt at a time. */
    bool is_stream = source_info(engine->shared.dataset->source)->is_stream;
    while (!is_stream && may_deal(engine))
        deal(engine);
    if (deliver(engine, delivery))
        return ENGINE_BATCH;
    if (engine->failure.kind != ERROR_NONE)
        return ENGINE_FAILED;
    if (may_deal(engine))
        deal(engine);
    engine->has_moved = may_deal(engine);
    if (has_posted_rows(engine))
        return worker_pool_attend(engine->pool, &engine->failure) ? ENGINE_PENDING : ENGINE_FAILED;
    if (engine->feed_status == FEED_FAILED) {
        engine->failure = engine->feed_failure;
        return ENGINE_FAILED;
    }
    return engine->feed_status == FEED_OVER ? ENGINE_END : ENGINE_PENDING;
}

EngineStatus engine_poll(Engine *engine, Delivery *delivery, Error *error) {
    EngineStatus status =
        engine->failure.kind == ERROR_NONE ? look_for_batch(engine, delivery) : ENGINE_FAILED;
    if (status == ENGINE_FAILED)
        *error = engine->failure;
    return status;
}

static uint64_t nap_length(const Engine *engine) {
    uint64_t nap = NAP_BATCHES * engine->delivery_interval;
    uint64_t napped = clock_now() - engine->last_delivery;
    bool pays =
        board_queue_length(engine->shared.board) >= NAP_LEAST_QUEUE && nap <= NAP_MOST_NANOSECONDS;
    return pays && napped < nap ? nap - napped : 0;
}

bool engine_wait(Engine *engine, int other_fd, int timeout_ms) {
    bool is_running = engine->failure.kind == ERROR_NONE;
    bool has_news = is_running && engine->has_moved;
    engine->has_moved = false;
    return worker_pool_wait(engine->pool, is_running && has_posted_rows(engine), other_fd,
                            has_news ? 0 : timeout_ms, nap_length(engine));
}

void engine_watch_output(Engine *engine, int fd) {
    worker_pool_watch_output(engine->pool, fd);
}

static void drop_batches(Engine *engine) {
    Board *board = engine->shared.board;
    for (uint32_t place = 0; place < board_queue_length(board); place++)
        shared_state_slot(&engine->shared, board_queued_slot(board, place)).header->is_dropped =
            true;
    engine->requested = engine->dealt = engine->delivered = 0;
    engine->is_within_epoch = false;
    engine->feed_status = FEED_DEALT;
    engine->failure.kind = ERROR_NONE;
    fault_log_seek(&engine->faults_seen);
    engine->has_moved = true;
}

bool engine_seek(Engine *engine, const char *state, Error *error) {
    if (!feed_seek(engine->feed, state, error))
        return false;
    drop_batches(engine);
    return true;
}

static bool check_epoch(uint64_t epoch, Error *error) {
    return epoch <= INT32_MAX ||
           FAIL(error, ERROR_USAGE, "the epoch is out of range; give 0 to %d", INT32_MAX);
}

bool engine_seek_epoch(Engine *engine, uint64_t epoch, Error *error) {
    if (!check_epoch(epoch, error))
        return false;
    feed_seek_epoch(engine->feed, epoch);
    drop_batches(engine);
    return true;
}

bool engine_set_order(Engine *engine, const OrderRequest *request, stoker_order *leftover,
                      Error *error) {
    if (!check_epoch(request->epoch, error) || !feed_set_order(engine->feed, request, error))
        return false;
    *leftover = feed_leftover(engine->feed);
    drop_batches(engine);
    return true;
}

const int64_t *engine_classes(Engine *engine, int64_t *count, Error *error) {
    return feed_classes(engine->feed, count, error);
}

int64_t engine_order_batches(const Engine *engine, const OrderRequest *request) {
    return feed_order_batches(engine->feed, request);
}
