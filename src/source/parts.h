/* The files and folders of a source, each opened by its format. */
#pragma once

#include "source/format.h"

typedef struct {
    TextList files;                 /* one path, or a run of loose images */
    const int64_t *arguments;       /* for each of them, the number of its SOURCE */
    const SourceSettings *settings; /* of its group; groups_open sets these two */
    size_t group;
    Timeout timeout;   /* for set-up reads */
    FileFacts facts;   /* zeroed for a stream */
    bool is_npy_image; /* though by content alone it would be an array of samples */
    bool needs_stream, has_no_bytes;
    const SourceFormat *format; /* NULL until it is open */
    Part part;
    uint64_t first_row;     /* in the whole source */
    const int64_t *classes; /* the source's number for each of the part's; NULL where the same */
} OpenPart;

typedef struct {
    OpenPart *items;
    size_t count;
    const char *left_out; /* as in SourceInfo */
} PartList;

/* Expands `settings->names`, and opens what they name in parallel. `parts` lives in `arena`, and
 * must be closed after a failure too. `read_classes` may be NULL without --classes. */
bool parts_open(const SourceSettings *settings, IndexStore *indexes, ClassMapReader *read_classes,
                Arena *arena, PartList *parts, Error *error);
void parts_close(PartList *parts);

static inline const char *part_path(const OpenPart *part) {
    return part->files.items[0];
}

/* Fetches and parses one row without a worker's read-ahead, for set-up work. `file` keeps the
 * container open between calls: start with NULL, and close it after the last. */
bool part_read_sample(const OpenPart *part, uint64_t row, File **file, Arena *arena,
                      StoredSample *sample, Error *error);
