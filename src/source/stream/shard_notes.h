/* What `stoker pack` noted of a stream's shard. Errors leave it to the caller to name the shard. */
#pragma once

#include "source/recordio/recordio_notes.h"
#include "source/stream/shard.h"

/* Reads the .meta beside a RecordIO shard that has just been opened in `window`. Other shards, and
 * pipes, have none. Free `notes` after a failure too. */
bool shard_notes_read(const Shard *shard, const Catalog *catalog, const Window *window,
                      RecordioNotes *notes, Error *error);

/* A stream goes by the notes of its first shard, so this fails where they would mislead. */
bool shard_notes_check(const RecordioNotes *notes, const Catalog *first, Window *window,
                       Arena *arena, Error *error);
