/* PHASE_LOAD: transforms one sample and writes every field of its row. */
#pragma once

#include "engine/worker/context.h"

/* The sample's image is open in `context->decoder`. Errors give the cause alone. */
bool load_row(WorkerContext *context, const Slot *slot, uint32_t row, const DecodedSample *sample,
              Error *error);
