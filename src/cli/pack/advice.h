/* What would make a set of shards serve better as a stream. */
#pragma once

#include "cli/pack/writer.h"

/* The classes in the order in which they were packed. Empty when zeroed. */
typedef struct {
    uint64_t samples, runs;
    int64_t latest, largest;
} ClassRuns;

void class_runs_add(ClassRuns *runs, int64_t label);

/* Gives notices, if there are several shards. */
void pack_advise(const CommandSettings *settings, bool is_shuffled, const ClassRuns *packed,
                 uint64_t shards);
