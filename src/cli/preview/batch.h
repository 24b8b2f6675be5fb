/* Turns a batch back into pictures: de-normalised, whatever its type, layout and batchify. */
#pragma once

#include <stoker/stoker.h>

#include "cli/preview/sheet.h"
#include "engine/pipeline.h"

/* `batch` is in host memory, and was made by `pipeline`. The result is in the arena. */
PreviewSample preview_sample_of(const stoker_batch *batch, uint32_t row, const Pipeline *pipeline,
                                Arena *arena);
