/* The parallel half of `stoker pack`: a sample, re-encoded if asked, as one run of bytes. */
#pragma once

#include "cli/pack/writer.h"
#include "engine/sweep.h"

/* Refuses what can't be stored. */
bool pack_check_pipeline(const Dataset *dataset, Error *error);

bool pack_sample_make(const Dataset *dataset, const SweepItem *item, Buffer *result, Error *error);
/* Borrows from `result`. */
PackSample pack_sample_view(Bytes result, int field_count);
