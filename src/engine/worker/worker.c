#include "engine/worker/worker.h"

#include <malloc.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/worker/gather.h"
#include "engine/worker/hosted.h"
#include "engine/worker/load.h"

enum {
    MOST_CLAIMS = READER_MAX_DEPTH,
    /* A run of rows should take about this long: claiming then costs nothing, and no one waits long
     * for rows that sit behind a slow one. */
    RUN_NANOSECONDS = 200000,
};

typedef struct {
    RowRef at;
    bool is_loading;
    RowLoad load;
} Claim;

struct Worker {
    WorkerContext context;
    Board *board;
    uint32_t owner;
    pthread_rwlock_t *turns;
    uint32_t fair_share;       /* of the rows in flight */
    uint64_t load_nanoseconds; /* a running mean, for one row */
    uint32_t depth;            /* of read-ahead, when its buffers were last in use */
    uint32_t first, count;     /* in the circle of claims */
    Claim claims[MOST_CLAIMS];
};

static uint32_t reads_a_sample(const SharedState *shared) {
    const Schema *schema = &shared->dataset->schema;
    return MAX(source_info(schema->source)->gather_reads, 1) + schema->file_count;
}

static uint32_t reads_a_row(const SharedState *shared) {
    return reads_a_sample(shared) * (1 + partners_read_ahead(shared, reads_a_sample(shared)));
}

Worker *worker_create(const SharedState *shared, int thread, pthread_rwlock_t *turns) {
    Worker *worker = NEW(Worker);
    worker_context_init(&worker->context, shared, thread);
    worker->context.partners = partners_create(&worker->context);
    hosted_start(&worker->context);
    worker->board = shared->board;
    worker->owner = thread;
    worker->turns = turns;
    uint64_t in_flight = (uint64_t)MAX(shared->prefetch, 1) * shared->layout.rows;
    worker->fair_share = CLAMP(in_flight / shared->thread_count, 1,
                               MIN(MOST_CLAIMS, READER_MAX_READS / reads_a_row(shared)));
    worker->load_nanoseconds = RUN_NANOSECONDS;
    return worker;
}

void worker_destroy(Worker *worker) {
    if (!worker)
        return;
    reader_hang_up(worker->context.reader);
    for (uint32_t i = 0; i < worker->count; i++) {
        Claim *claim = &worker->claims[(worker->first + i) % MOST_CLAIMS];
        if (claim->is_loading)
            load_cancel(&claim->load, &worker->context);
    }
    for (int i = 0; i < MOST_CLAIMS; i++)
        load_free(&worker->claims[i].load);
    hosted_stop(&worker->context);
    partners_destroy(worker->context.partners);
    worker_context_free(&worker->context);
    free(worker);
}

static uint32_t run_length(const Worker *worker) {
    return CLAMP(RUN_NANOSECONDS / (worker->load_nanoseconds + 1), 1, worker->fair_share);
}

static bool needs_loading(const Slot *slot, const Row *row) {
    return slot->header->phase == PHASE_LOAD && row->outcome == ROW_PENDING &&
           !slot->header->is_dropped;
}

/* Each claim keeps a buffer for the largest file that it has met, and now most will lie idle. */
static void drop_read_ahead_buffers(Worker *worker) {
    for (int i = 0; i < MOST_CLAIMS; i++) {
        load_free(&worker->claims[i].load);
        worker->claims[i] = (Claim){0};
    }
    malloc_trim(0);
    worker->depth = 1;
}

static void claim_rows(Worker *worker) {
    WorkerContext *context = &worker->context;
    uint32_t depth = 2 * reader_depth(context->reader) / MAX(reads_a_row(context->shared), 2);
    depth = CLAMP(depth, 1, worker->fair_share);
    uint32_t wanted = MAX(depth, run_length(worker));
    if (worker->count >= wanted)
        return;
    worker->depth = MAX(worker->depth, depth);
    if (worker->count == 0 && depth == 1 && worker->depth > 1)
        drop_read_ahead_buffers(worker);
    if (worker->count == 0)
        worker->first = 0; /* whose buffers are in the cache */
    /* From the page cache, a partner is read only if the transform asks for it. */
    int partners = reader_depth(context->reader) > 1
                       ? partners_read_ahead(context->shared, reads_a_sample(context->shared))
                       : 0;
    RowRef rows[MOST_CLAIMS];
    uint32_t count = board_claim(worker->board, worker->owner, wanted - worker->count, rows);
    for (uint32_t i = 0; i < count; i++) {
        Claim *claim = &worker->claims[(worker->first + worker->count++) % MOST_CLAIMS];
        Slot slot = shared_state_slot(context->shared, rows[i].slot);
        const Row *row = &slot.rows[rows[i].row];
        claim->at = rows[i];
        claim->is_loading = needs_loading(&slot, row) && row->harm < HARM_FATAL;
        if (claim->is_loading)
            load_start(&claim->load, context, &slot, rows[i].row, partners);
    }
}

static bool mix(WorkerContext *context, const Slot *slot, uint32_t row, Error *error) {
    const SlotLayout *layout = slot->layout;
    meter_enter(&context->meter, STAGE_CORE);
    if (layout->mixed_label) {
        const void *labels = slot_dense(slot, layout->unmixed_label, 0);
        bool are_classes = layout->unmixed_label->dtype == DTYPE_I64;
        core_mix_label(slot_part(slot, layout->views[0].fields[IMAGE_FIELD]->job_offset), (int)row,
                       are_classes ? labels : NULL, are_classes ? NULL : labels,
                       (int)(layout->mixed_label->item_size / sizeof(float)),
                       slot_dense(slot, layout->mixed_label, row));
    }
    for (const BatchField *field = layout->fields; field < layout_end(layout); field++) {
        if (field->job_offset && !layout->device_finishes &&
            !worker_context_run_core(context, slot_part(slot, field->job_offset),
                                     slot->ring + slot_field_offset(slot, field),
                                     slot->ring + slot_target(slot, field)->finished_offset,
                                     (int)row, error))
            return false;
    }
    return true;
}

static bool do_phase(WorkerContext *context, const Slot *slot, Claim *claim, Error *error) {
    if (context->start_failure.kind != ERROR_NONE) {
        if (claim->is_loading)
            load_cancel(&claim->load, context);
        *error = context->start_failure;
        return false;
    }
    if (claim->is_loading)
        return load_finish(&claim->load, context, slot, claim->at.row, error);
    if (slot->header->phase == PHASE_LOAD)
        return FAIL(error, ERROR_DATA, "it crashed its worker twice, or ran it out of memory");
    if (slot->rows[claim->at.row].harm >= HARM_FATAL)
        return FAIL(error, ERROR_SYSTEM, "workers crashed twice while finishing its batch");
    if (slot->header->phase == PHASE_COLLATE)
        return hosted_collate(context, slot, error);
    if (slot->header->phase == PHASE_MIX)
        return mix(context, slot, claim->at.row, error);
    meter_enter(&context->meter, STAGE_GATHER);
    gather_row(slot, claim->at.row);
    return true;
}

static void begin_turn(const Worker *worker, const Row *row) {
    if (!worker->turns)
        return;
    if (row->harm >= HARM_CRASH)
        pthread_rwlock_wrlock(worker->turns);
    else
        pthread_rwlock_rdlock(worker->turns);
}

static void end_turn(const Worker *worker) {
    if (worker->turns)
        pthread_rwlock_unlock(worker->turns);
}

static void work_on(Worker *worker, Claim *claim) {
    WorkerContext *context = &worker->context;
    Slot slot = shared_state_slot(context->shared, claim->at.slot);
    Row *row = &slot.rows[claim->at.row];
    bool is_later_pass = slot.header->phase != PHASE_LOAD && !slot.header->is_dropped;
    if (!claim->is_loading && !needs_loading(&slot, row) && !is_later_pass)
        return;
    Error *fault = &slot.faults[claim->at.row];
    begin_turn(worker, row);
    arena_reset(&context->scratch);
    meter_begin_row(&context->meter, claim->at);
    uint64_t start = context->meter.stage_start;
    bool ok = do_phase(context, &slot, claim, fault);
    if (!ok)
        error_add_context(fault, "%s",
                          slot_name_row(&slot, context->shared->dataset->source, claim->at.row,
                                        &context->scratch));
    /* Last, and fenced: a row that is redone after a kill is trusted once it has an outcome. */
    atomic_signal_fence(memory_order_seq_cst);
    row->outcome = ok ? ROW_LOADED : ROW_FAULTY;
    meter_enter(&context->meter, STAGE_CLAIM);
    end_turn(worker);
    if (claim->is_loading)
        worker->load_nanoseconds =
            (3 * worker->load_nanoseconds + context->meter.stage_start - start) / 4;
}

bool worker_step(Worker *worker) {
    Meter *meter = &worker->context.meter;
    meter_enter(meter, STAGE_CLAIM);
    claim_rows(worker);
    if (worker->count == 0) {
        meter_enter(meter, STAGE_IDLE);
        return false;
    }
    for (uint32_t left = MIN(run_length(worker), worker->count); left > 0; left--) {
        Claim *claim = &worker->claims[worker->first];
        work_on(worker, claim);
        meter_flush(meter);
        board_complete(worker->board, claim->at);
        worker->first = (worker->first + 1) % MOST_CLAIMS;
        worker->count--;
    }
    return true;
}

void worker_run(Worker *worker) {
    while (!board_is_stopped(worker->board)) {
        uint32_t ticket = board_ticket(worker->board);
        if (!worker_step(worker))
            board_sleep(worker->board, ticket);
    }
}
