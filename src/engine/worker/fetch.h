/* From a row's index, or its stream record, to a sample whose image is open in the decoder. */
#pragma once

#include "engine/sample_read.h"
#include "engine/worker/context.h"

/* Idle when zeroed, and reusable. */
typedef struct {
    const DecodedSample *cached;
    SampleRead read;
} Fetch;

/* Starts the reads. Each start needs one sample_read_finish. */
void fetch_start(Fetch *fetch, WorkerContext *context, const Slot *slot, const Row *row);

/* Parses the record, decodes the mask, opens the image in `context->decoder`, and fills the cache.
 * `sample` is valid until the context serve another row. Errors give the cause alone. */
bool fetch_open(Fetch *fetch, WorkerContext *context, Row *row, DecodedSample *sample,
                Error *error);
