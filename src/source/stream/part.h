/* A group of sources with a stream among its files is a stream as a whole, and has one Part. */
#pragma once

#include "source/format.h"

/* Whether `name` is "-" or "pipe:COMMAND", which can't be probed and isn't a glob. */
bool stream_is_named(const char *name);
/* Whether a file can only be read in order: a compressed archive, or a named pipe, whose `head`
 * must be left unread. It is false where --format names a format that is never a stream. */
bool stream_is_needed(const Probe *probe, const SourceSettings *settings);

/* Fills in `part->info.format` too. Borrows `settings` and `indexes`. */
bool stream_part_open(const char *const *names, size_t count, const SourceSettings *settings,
                      IndexStore *indexes, ClassMapReader *read_classes, Part *part, Error *error);

/* That part's `close`, `parse` and `name_row`. */
extern const SourceFormat STREAM_FORMAT;

/* How many shards there are from the one that gave `record` on. */
size_t stream_shards_from(const Part *part, Bytes record);

typedef struct Source Source;

/* The source's part of that number; NULL unless it is a stream. */
const Part *source_stream_part(const Source *source, size_t number);
