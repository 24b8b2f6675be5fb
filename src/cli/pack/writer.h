/* The containers that `stoker pack` writes, one shard at a time. */
#pragma once

#include "base/name_table.h"
#include "io/output_file.h"
#include "source/source.h"

/* What all samples of a data set share. */
typedef struct {
    const SourceInfo *source;
    const SourceSettings *settings; /* its `fields` are those to keep */
} PackContents;

typedef struct {
    Bytes key, image;
    int64_t label; /* for LABEL_CLASS */
    Bytes reals;   /* floats: any other labels, or the boxes as MXNet lays them out */
    Bytes objects; /* as source/container/packed_objects.h has them; empty without boxes */
    Bytes fields[2 * LIMIT_FIELDS]; /* as requested: an image file, a string, or numbers as text */
} PackSample;

enum { PACK_MOST_FILES = 3 };

typedef struct {
    const PackContents *contents;
    /* The container, then those beside it. They are committed from the last to the first. */
    OutputFile *files[PACK_MOST_FILES];
    uint64_t count;
    Buffer record;   /* the sample that is about to be added */
    NameTable names; /* that are taken in a tar */
    Arena arena;     /* reset for each sample */
} PackShard;

typedef struct {
    const char *extensions[PACK_MOST_FILES]; /* of the shard's files */
    size_t end_size;                         /* what `finish` adds to the container */
    bool (*start)(PackShard *shard, Error *error);
    /* Appends the sample to `shard->record`. */
    bool (*format)(PackShard *shard, const PackSample *sample, Error *error);
    /* Optional: called before the record is written. */
    bool (*note)(PackShard *shard, const PackSample *sample, Error *error);
    bool (*finish)(PackShard *shard, Error *error);
    /* Whether the container at `path` is one that this writer made. */
    bool (*wrote)(const char *path, const Settings *settings);
} PackWriter;

extern const PackWriter PACK_RECORDIO, PACK_TAR;

static inline int pack_file_count(const PackWriter *writer) {
    int count = 1;
    while (count < PACK_MOST_FILES && writer->extensions[count])
        count++;
    return count;
}

static inline bool pack_has_reals(const SourceInfo *source) {
    return classes_are_of_boxes(source) || source->label_kind == LABEL_REAL ||
           source->label_kind == LABEL_VECTOR;
}

/* Appends the notes of source/container/pack_notes.h. The text `more` is put behind the version. */
void pack_append_notes(const PackContents *contents, const char *label, const char *more,
                       Buffer *out);
