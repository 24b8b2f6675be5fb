/* What one worker thread works with. Made and used on that thread alone. */
#pragma once

#include "core/core.h"
#include "engine/workshop.h"
#include "io/reader.h"

typedef struct {
    const Workshop *shop;
    Reader *reader;
    Decoder *decoder, *mask_decoder;
    CpuCore *core; /* made on first need */
    Arena scratch; /* reset for each row */
    Meter meter;
} Tools;

void tools_init(Tools *tools, const Workshop *shop, int thread);
void tools_free(Tools *tools);

/* As cpu_core_run, for one row. */
bool tools_run_core(Tools *tools, const CoreJob *job, const uint8_t *input, void *output, int row,
                    Error *error);
