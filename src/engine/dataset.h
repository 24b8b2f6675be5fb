/* A source, the fields of its samples and their transform, before anything runs: read-only, and
 * shared by workers. */
#pragma once

#include "base/host.h"
#include "engine/buckets.h"
#include "sample/schema.h"
#include "transform/plan.h"

/* It points into itself, so it stays where it was opened. */
typedef struct {
    const Settings *settings;
    SourceSettings source_settings; /* with the fields that a packed set or a command adds */
    Emit emit;                      /* less what the source has as columns */
    const Host *host;               /* or NULL */
    Source *source;
    Schema schema;
    Buckets buckets; /* for a task, only the list */
    Plan *plan;
    Arena arena;
    bool has_stuck_reader; /* a thread that may wake, so closing frees nothing */
} Dataset;

typedef struct {
    bool leave_finish;  /* as in PlanRequest */
    bool is_for_task;   /* not for batches: photos come out as interleaved bytes, and unfinished */
    bool wants_keys;    /* though no field asks for them */
    bool indexes_all;   /* as in SourceSettings */
    bool wants_details; /* likewise: all that the source stores of its objects */
    bool leaves_requests_out; /* as in SchemaRequest */
    /* Optional: requests more fields, once the source has shown its columns. */
    void (*add_fields)(SourceSettings *settings, const SourceInfo *source, Arena *arena);
    const Host *host; /* or NULL; borrowed */
} DatasetUse;

static inline const SampleSpec *dataset_spec(const Dataset *dataset) {
    return &dataset->schema.spec;
}

static inline bool dataset_is_hosts(const Dataset *dataset) {
    return dataset->host && dataset->host->sample_count;
}

/* The stream that the transforms of the sample at this position draw from. */
static inline Random sample_random(uint64_t seed, uint64_t epoch, uint64_t position) {
    return random_branch(random_for(seed, RANDOM_SAMPLE, epoch), position);
}
