/* The seek index: for each sample, an entry that lets its JPEG be decoded from near a crop's edge.
 * It is one mapped file beside the source's index. Entries guard themselves against staleness. */
#pragma once

#include "source/source.h"

typedef struct SeekIndex SeekIndex;

/* NULL where the source has none that fits it. Read-only, and shared by workers. */
SeekIndex *seek_index_open(const Source *source);
void seek_index_close(SeekIndex *index);

/* Empty where the sample has none, or `index` is NULL. */
Bytes seek_index_entry(const SeekIndex *index, uint64_t sample);
