/* The files that `stoker pack` writes: one container, or numbered shards. */
#pragma once

#include "cli/pack/writer.h"

typedef struct {
    const Settings *settings;
    const PackWriter *writer;
    const char *before, *after; /* the number, in a path without its extension */
    int digits;                 /* 0 where there is no number */

    PackShard shard;
    uint64_t shards_done, shards_removed;
    uint64_t old_end; /* the number behind the last shard from before, or 0 */
    uint64_t old_set; /* how many of those follow each other from 0: only they are removed */
    Buffer whole;     /* OutputFile *: those that wait for their names */
    Arena arena;
} PackOutput;

/* Reads --output, and refuses to replace what it may not, before any work is done. Close the output
 * after a failure too. */
bool pack_output_plan(PackOutput *output, const Settings *settings, Error *error);
/* Refuses early what pack_output_finish would, given at most so many samples. */
bool pack_output_expect(PackOutput *output, uint64_t samples, Error *error);
/* Discards the shards that have no name yet. */
void pack_output_close(PackOutput *output);

/* The path of one of a shard's files, and of its container. They last as long as the output. */
const char *pack_output_file(PackOutput *output, uint64_t shard, int file);
const char *pack_output_path(PackOutput *output, uint64_t shard);

bool pack_output_add(PackOutput *output, const PackContents *contents, const PackSample *sample,
                     Error *error);
/* Gives the shards their names, and removes those of an old set that has more. */
bool pack_output_finish(PackOutput *output, Error *error);
