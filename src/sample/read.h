/* Reads one sample: its record, and the files that its fields name. Errors give the cause alone. */
#pragma once

#include "io/reader.h"
#include "sample/schema.h"

/* Idle when zeroed, and reusable. It stays in place from a start to its end. */
typedef struct {
    uint64_t index;
    Read record;
    Fetch pieces; /* in place of the record, where `is_gathered` */
    bool is_gathered;
    Read *files; /* one for each of the schema's, made on first need */
    int file_capacity, files_started;
    Arena paths;
} SampleRead;

/* Each start needs one finish or one cancel. Files are read ahead with the record where the
 * source's index names them, and else after it. The second is for the record of a stream. */
void sample_read_start(SampleRead *read, Reader *reader, const Schema *schema, uint64_t index);
void sample_read_start_in_memory(SampleRead *read, Reader *reader, Bytes record);

/* Fills `stored`, and a Datum for each field; pixels are still encoded. They borrow from `arena`,
 * from `stored`, and from `read` until its next start. */
bool sample_read_finish(SampleRead *read, Reader *reader, const Schema *schema, Arena *arena,
                        StoredSample *stored, Datum *data, Error *error);
/* A start and a finish in one, for the sample as it is stored, without the files that it names. */
bool sample_read_stored(SampleRead *read, Reader *reader, const Source *source, uint64_t index,
                        Arena *arena, StoredSample *stored, Error *error);
void sample_read_cancel(SampleRead *read, Reader *reader);
void sample_read_free(SampleRead *read);

/* Names the field and its file, which may be NULL, in `error`; and returns false. */
bool sample_blame_field(const FieldSpec *field, const char *path, Error *error);

/* The way out where every sample fails as this one did, so that skipping is none. */
const char *sample_advice_if_all_fail(const Error *fault);
