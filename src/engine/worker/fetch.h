/* From a row's index, or its stream record, to a sample whose image is open in the decoder. */
#pragma once

#include "engine/worker/tools.h"

/* Idle when zeroed, and reusable. */
typedef struct {
    const DecodedSample *cached;
    Location location;
    Read record, mask;
    Arena paths;
    /* Set by fetch_wait. */
    Bytes record_bytes, mask_bytes;
} Fetch;

void fetch_free(Fetch *fetch);

/* Starts the reads. Each start needs one fetch_wait. */
void fetch_start(Fetch *fetch, Tools *tools, const Slot *slot, const Row *row);
bool fetch_wait(Fetch *fetch, Tools *tools, Error *error);

/* Parses the record, decodes the mask, opens the image in `tools->decoder`, and fills the cache.
 * `sample` is valid until the tools serve another row. Errors give the cause alone. */
bool fetch_open(Fetch *fetch, Tools *tools, Row *row, DecodedSample *sample, Error *error);
