/* The reads of one sample: its record, and its mask if it has one. */
#pragma once

#include "io/reader.h"
#include "source/source.h"

/* Idle when zeroed, and reusable. It stays in place from a start to its finish. */
typedef struct {
    Location location;
    Read record, mask;
    Arena paths;
    Bytes record_bytes, mask_bytes; /* from the finish until the next start */
} SampleRead;

/* Each start needs one finish. The second is for a record that is in memory, as a stream's is. */
void sample_read_start(SampleRead *read, Reader *reader, const Source *source, uint64_t index);
void sample_read_start_in_memory(SampleRead *read, Reader *reader, Bytes record);
/* Errors give the cause alone. */
bool sample_read_finish(SampleRead *read, Reader *reader, Error *error);
void sample_read_free(SampleRead *read);

/* Names the mask in `error`, and returns false. */
bool sample_read_blame_mask(const SampleRead *read, Error *error);

/* The way out where every sample fails as this one did, so that skipping is none. */
const char *sample_advice_if_all_fail(const Error *fault);
