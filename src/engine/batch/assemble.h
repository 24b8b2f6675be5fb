/* The engine's part between the phases: turns loaded rows into a batch's tensors. */
#pragma once

#include "engine/batch/slot.h"

/* Closes the gaps that faulty rows leave. */
void assemble_without_faulty_rows(const Slot *slot);

/* Describes every tensor, places the targets and draws the core's jobs. `to_gather` gets the bytes
 * that gather_row will write over all rows. */
bool assemble_batch(const Slot *slot, const Dataset *dataset, Arena *scratch, uint64_t *to_gather,
                    Error *error);
