/* One sample on its way from the source, or from the cache, to open decoders. Errors give the cause
 * alone. */
#pragma once

#include "engine/worker/context.h"
#include "sample/read.h"

/* Idle when zeroed, and reusable. */
typedef struct {
    int64_t index;       /* -1 in a stream */
    const Datum *cached; /* in place of the read */
    SampleRead read;
} SampleLoad;

/* It borrows from its load, and from the context's scratch memory. */
typedef struct {
    const Datum *data; /* the cache's, or `own` */
    Datum own[SAMPLE_MAX_FIELDS];
    StoredSample stored; /* unless it is cached */
    ShortcutVisit visits[SAMPLE_MAX_FIELDS];
    int visit_count;
} LoadedSample;

/* Each start needs one finish or one cancel. `record` is for a stream. */
void sample_load_start(SampleLoad *load, WorkerContext *context, int64_t index, Bytes record);
bool sample_load_finish(SampleLoad *load, WorkerContext *context, LoadedSample *sample,
                        Error *error);
void sample_load_cancel(SampleLoad *load, WorkerContext *context);

/* Opens its pixels with what is kept for them, and adds them to the cache. */
bool sample_load_open(const SampleLoad *load, WorkerContext *context, const Decoders *decoders,
                      LoadedSample *sample, Error *error);
/* Once they have been read without a fault: keeps what makes the next reading quicker. */
void sample_load_keep_shortcuts(const LoadedSample *sample, const WorkerContext *context);
