/* What `stoker pack` knows of its output, and the names of its files. */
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

/* The path of one of a shard's files, and of its container. They last as long as the output. */
const char *pack_output_file(PackOutput *output, uint64_t shard, int file);
const char *pack_output_path(PackOutput *output, uint64_t shard);
