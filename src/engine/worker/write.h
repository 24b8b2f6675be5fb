/* Transforms one sample, and writes each of its fields into a row of a slot. */
#pragma once

#include "engine/worker/context.h"

/* The sample's pixels are open in the context's decoders. Errors give the cause alone. */
bool write_row(WorkerContext *context, const Slot *slot, uint32_t row, const Datum *data,
               Error *error);
