/* Turns a batch back into pictures: de-normalised, whatever its type, layout and batchify. */
#pragma once

#include <stoker/stoker.h>

#include "cli/preview/sheet.h"
#include "engine/engine.h"

/* `batch` is in host memory, and was made by `dataset`. The result is in the arena. */
PreviewSample preview_sample_of(const stoker_batch *batch, uint32_t row, const Engine *engine,
                                Arena *arena);
