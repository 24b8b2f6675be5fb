/* The files that `stoker pack` writes: one container, or numbered shards. */
#pragma once

#include "cli/pack/writer.h"

typedef struct {
    const Settings *settings;
    const PackWriter *writer;
    const char *before, *after; /* the number, in a path without its extension */
    int digits;                 /* 0 where there is no number */

    PackShard shard;
    uint64_t shards_done;
    Arena arena;
} PackOutput;

/* Reads --output, and refuses to replace what it may not, before any work is done. Close the output
 * after a failure too. */
bool pack_output_plan(PackOutput *output, const Settings *settings, Error *error);
/* Discards a shard that is not finished. */
void pack_output_close(PackOutput *output);

/* The path of a shard's container. It lasts until the output is closed. */
const char *pack_output_path(PackOutput *output, uint64_t shard);

bool pack_output_add(PackOutput *output, const PackContents *contents, const PackSample *sample,
                     Error *error);
/* Gives the last shard its name. */
bool pack_output_finish(PackOutput *output, Error *error);
