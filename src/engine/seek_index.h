/* The seek index: for each sample, an entry that lets its JPEG be decoded from near a crop's edge.
 * It is one file beside the source's index. Entries guard themselves against staleness. */
#pragma once

#include "source/source.h"

typedef struct SeekIndex SeekIndex;

/* NULL where the source has none that fits it. Read-only, and shared by workers. */
SeekIndex *seek_index_open(const Source *source);
void seek_index_close(SeekIndex *index);

/* Empty where the sample has none, or `index` is NULL. Fails if the file was written over. */
bool seek_index_read(const SeekIndex *index, uint64_t sample, Arena *arena, Bytes *entry,
                     Error *error);

typedef struct SeekIndexWriter SeekIndexWriter;

/* Starts a file that replaces the source's seek index at the commit. */
SeekIndexWriter *seek_index_create(const Source *source, Error *error);
/* Call it once for each sample, in order. `entry` may be empty. */
bool seek_index_add(SeekIndexWriter *writer, Bytes entry, Error *error);
/* Both free `writer`. Where no sample had an entry, the commit leaves no file, and `size` is 0. */
bool seek_index_commit(SeekIndexWriter *writer, uint64_t *size, Error *error);
void seek_index_discard(SeekIndexWriter *writer);

/* Where the source's seek index is kept, to be freed; NULL if there is no place for one. */
char *seek_index_path(const Source *source);
