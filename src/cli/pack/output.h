/* The files that `stoker pack` writes: one container, or numbered shards. */
#pragma once

#include "cli/pack/shard_names.h"

/* Reads --output, and refuses to replace what it may not, before any work is done. Close the output
 * after a failure too. */
bool pack_output_plan(PackOutput *output, const Settings *settings, Error *error);
/* Refuses early what pack_output_finish would, given at most so many samples. */
bool pack_output_expect(PackOutput *output, uint64_t samples, Error *error);
/* Discards the shards that have no name yet. */
void pack_output_close(PackOutput *output);

bool pack_output_add(PackOutput *output, const PackContents *contents, const PackSample *sample,
                     Error *error);
/* Gives the shards their names, and removes those of an old set that has more. */
bool pack_output_finish(PackOutput *output, Error *error);
