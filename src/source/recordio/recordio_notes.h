/* The .meta file that `stoker pack` writes beside a .rec: see source/container/pack_notes.h. */
#pragma once

#include "source/container/survey.h"

/* Zeroed, it stands for a .rec that has none. */
typedef struct {
    char *path;
    Buffer text;
    Bytes first_line;
    Buffer line_starts; /* uint64_t: of each id's line in `text` */
} RecordioNotes;

/* Reads the notes beside `path`, if there are any. Free them after a failure too. */
bool recordio_notes_read(const char *path, const SourceSettings *settings, RecordioNotes *notes,
                         Error *error);
void recordio_notes_free(RecordioNotes *notes);

/* These do nothing without notes. Their errors leave it to the caller to name the .rec. */

/* Gives the survey the label, classes and columns. */
bool recordio_notes_tell(const RecordioNotes *notes, Survey *survey, Error *error);
/* Fails unless they were written for a .rec of this size. */
bool recordio_notes_check_size(const RecordioNotes *notes, uint64_t size, Error *error);
/* Where a record's line lies in `text`; empty and at 0 without notes. */
bool recordio_notes_find(const RecordioNotes *notes, uint64_t id, Span *line, Error *error);
