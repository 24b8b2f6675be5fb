/* The CPU core for a job that isn't of photos. */
#pragma once

#include "base/arena.h"
#include "base/machine.h"
#include "core/job.h"

/* Writes one row of `output`, as cpu_core_run does. It resets `scratch`. */
void bands_finish_row(SimdLevel simd, const CoreJob *job, const uint8_t *input, void *output,
                      int row, Arena *scratch);
