#include "engine/batch/phases.h"

#include "engine/batch/assemble.h"
#include "engine/worker/gather.h"
#include "sample/read.h"

enum {
    MOST_REPLACEMENTS = 1000,
    /* Up to here, copying is quicker than handing it to a worker. */
    SMALL_GATHER_BYTES = 64 * 1024,
};

/* In a tiny batch, that would say nothing about the rest. */
static bool all_rows_are_faulty(const Slot *slot) {
    enum { TELLING_ROWS = 8 };
    uint32_t faulty = 0;
    for (uint32_t row = 0; row < slot->header->batch.rows; row++)
        faulty += slot->rows[row].outcome == ROW_FAULTY;
    return faulty == slot->header->batch.rows && faulty >= TELLING_ROWS;
}

static bool may_pass_over(const Settings *settings, const Slot *slot, uint32_t row, Error *error) {
    const Error *fault = &slot->faults[row];
    if (fault->kind != ERROR_DATA)
        *error = *fault;
    else if (settings->workers.on_error == ON_ERROR_FAIL && all_rows_are_faulty(slot))
        error_set(error, ERROR_DATA, "%s; the rest of its batch is bad too; %s", fault->message,
                  sample_advice_if_all_fail(fault));
    else if (settings->workers.on_error == ON_ERROR_FAIL)
        error_set(error, ERROR_DATA, "%s (--on-error skip passes over bad samples)",
                  fault->message);
    else if (slot->rows[row].replacements == MOST_REPLACEMENTS)
        error_set(error, ERROR_DATA, "%s; no good sample was found to replace it", fault->message);
    else
        return true;
    return false;
}

/* A bad partner costs no row, and is reported when it has a row of its own. Returns whether any
 * row is to be loaded again. */
static bool replace_bad_partners(const Settings *settings, const Feed *feed, const Slot *slot) {
    bool has_replaced = false;
    for (uint32_t i = 0; slot->layout->partner_count && i < slot->header->batch.rows; i++) {
        Row *row = &slot->rows[i];
        if (row->outcome != ROW_FAULTY || !row->bad_partner || slot->faults[i].kind != ERROR_DATA ||
            settings->workers.on_error == ON_ERROR_FAIL ||
            slot_partners(slot, i)[row->bad_partner - 1].replacements++ >= MOST_REPLACEMENTS)
            continue;
        feed_choose_partner(feed, slot, i, row->bad_partner - 1);
        row->outcome = ROW_PENDING;
        row->harm = row->bad_partner = 0;
        has_replaced = true;
    }
    return has_replaced;
}

/* Returns the phase to go to, where PHASE_GATHER stands for all that follows loading. */
static Phase judge_rows(const SharedState *shared, const Feed *feed, const Slot *slot,
                        SlotNotes *notes) {
    const Settings *settings = shared->dataset->settings;
    if (replace_bad_partners(settings, feed, slot))
        return PHASE_LOAD;
    bool has_faults = false;
    for (uint32_t i = 0; i < slot->header->batch.rows; i++) {
        Row *row = &slot->rows[i];
        row->harm = row->bad_partner = 0;
        if (row->outcome != ROW_FAULTY)
            continue;
        if (!may_pass_over(settings, slot, i, &notes->failure))
            return PHASE_FAILED;
        has_faults = true;
        if (row->at.valid && row->replacements == 0)
            buffer_append(&notes->passed_faults,
                          &(PassedFault){row->at.epoch, row->index, slot->faults[i]},
                          sizeof(PassedFault));
        if (settings->workers.on_error == ON_ERROR_REPLACE) {
            row->replacements++;
            row->outcome = ROW_PENDING;
            feed_replace(feed, slot, i);
        }
    }
    if (has_faults && settings->workers.on_error == ON_ERROR_REPLACE)
        return PHASE_LOAD;
    if (has_faults)
        assemble_without_faulty_rows(slot);
    return PHASE_GATHER;
}

/* The host learns the fields of a batch that has lost all its rows from a sample that stands in.
 * Returns whether that is still to be loaded. */
static bool needs_stand_in(const SharedState *shared, const Feed *feed, const Slot *slot) {
    Batch *batch = &slot->header->batch;
    Row *first = &slot->rows[0];
    if (!slot->layout->result || shared->dataset->settings->workers.on_error != ON_ERROR_SKIP)
        return false;
    if (batch->rows > 0) {
        batch->rows = first->replacements ? 0 : batch->rows;
        return false;
    }
    batch->rows = 1;
    first->replacements++;
    first->outcome = ROW_PENDING;
    feed_replace(feed, slot, 0);
    return true;
}

static Phase after_gathering(const Slot *slot) {
    if (slot->layout->result)
        return PHASE_COLLATE;
    return slot->layout->mixes && slot->header->batch.rows ? PHASE_MIX : PHASE_READY;
}

static Phase after_loading(const SharedState *shared, const Feed *feed, const Slot *slot,
                           SlotNotes *notes, Arena *scratch) {
    Phase phase = judge_rows(shared, feed, slot, notes);
    if (phase != PHASE_GATHER)
        return phase;
    if (needs_stand_in(shared, feed, slot))
        return PHASE_LOAD;
    uint64_t to_gather;
    arena_reset(scratch);
    if (!assemble_batch(slot, shared->dataset, scratch, &to_gather, &notes->failure))
        return PHASE_FAILED;
    if (to_gather > SMALL_GATHER_BYTES)
        return PHASE_GATHER;
    for (uint32_t row = 0; to_gather && row < slot->header->batch.rows; row++)
        gather_row(slot, row);
    return after_gathering(slot);
}

static uint32_t rows_to_post(const SlotHeader *header) {
    return header->phase == PHASE_COLLATE ? 1 : header->batch.rows;
}

static Phase after_later_pass(const Slot *slot, SlotNotes *notes) {
    for (uint32_t row = 0; row < rows_to_post(slot->header); row++) {
        if (slot->rows[row].outcome == ROW_FAULTY) {
            notes->failure = slot->faults[row];
            return PHASE_FAILED;
        }
    }
    return slot->header->phase == PHASE_GATHER ? after_gathering(slot) : PHASE_READY;
}

void phases_advance(const SharedState *shared, const Feed *feed, uint32_t number, SlotNotes *notes,
                    Arena *scratch) {
    Slot slot = shared_state_slot(shared, number);
    SlotHeader *header = slot.header;
    if (header->is_dropped || shared->task) /* a task judges its bad samples itself */
        header->phase = PHASE_READY;
    else if (header->phase == PHASE_LOAD)
        header->phase = after_loading(shared, feed, &slot, notes, scratch);
    else
        header->phase = after_later_pass(&slot, notes);
    if (header->phase < PHASE_READY)
        board_post(shared->board, number, rows_to_post(header));
}
