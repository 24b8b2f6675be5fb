/* The files that are in the way of `stoker pack`, or that would pass for a part of its output. */
#pragma once

#include "cli/pack/shard_names.h"

/* Sets `old_end` and `old_set`. Fails on any such file without --overwrite, and on a source's. */
bool old_files_find(PackOutput *output, Error *error);

/* Of the old set's shards from `first` on, fails on one that pack didn't write. */
bool old_files_check_surplus(PackOutput *output, uint64_t first, Error *error);
/* Removes those shards, which must have passed that check. */
bool old_files_remove_surplus(PackOutput *output, uint64_t first, Error *error);

/* Gives a notice if the finished shards' folder reads as more, since some are numbered otherwise.
 */
void old_files_tell_of_others(PackOutput *output);
