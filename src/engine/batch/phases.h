/* Moves a slot on once all its posted rows are done, and applies --on-error on the way. */
#pragma once

#include "engine/batch/feed.h"
#include "engine/fault_log.h"
#include "engine/shared_state.h"

/* What the engine alone knows of a slot. It is acted on when the batch's turn comes, so that
 * batches which a seek drops leave no trace. */
typedef struct {
    Buffer passed_faults; /* PassedFault */
    Error failure;        /* in PHASE_FAILED */
} SlotNotes;

/* Posts the slot's next pass, or leaves it in PHASE_READY or PHASE_FAILED. */
void phases_advance(const SharedState *shared, const Feed *feed, uint32_t number, SlotNotes *notes,
                    Arena *scratch);
