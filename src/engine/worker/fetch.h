/* From a row's index, or its stream record, to a sample whose image is open in the decoder. */
#pragma once

#include "engine/sample_read.h"
#include "engine/worker/tools.h"

/* Idle when zeroed, and reusable. */
typedef struct {
    const DecodedSample *cached;
    SampleRead read;
} Fetch;

/* Starts the reads. Each start needs one sample_read_finish. */
void fetch_start(Fetch *fetch, Tools *tools, const Slot *slot, const Row *row);

/* Parses the record, decodes the mask, opens the image in `tools->decoder`, and fills the cache.
 * `sample` is valid until the tools serve another row. Errors give the cause alone. */
bool fetch_open(Fetch *fetch, Tools *tools, Row *row, DecodedSample *sample, Error *error);
