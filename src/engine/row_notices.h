/* What a run says once, of the first row that it concerns: an ignored rotation, and lost depth or
 * bands. */
#pragma once

#include "engine/batch/slot.h"

/* Zeroed at the start of a run. */
typedef struct {
    bool told_of_rotation, told_of_loss;
} RowNotices;

/* For each batch that is delivered. */
void row_notices_tell(RowNotices *notices, const Dataset *dataset, const Slot *slot,
                      Arena *scratch);
