/* What a source format implements. Each file or folder of a source is a Part; the parts, their
 * classes and their label kinds are joined into one data set. */
#pragma once

#include "config/classes/class_map.h"
#include "io/extent.h"
#include "io/fetch.h"
#include "io/file.h"
#include "source/index_store.h"
#include "source/stored.h"

typedef struct {
    const char *path;
    FileFacts facts;
    Bytes head; /* up to 64 KiB from the start; inflated, where `is_gzipped` */
    bool is_gzipped;
} Probe;

typedef struct {
    const Probe *probe;
    const SourceSettings *settings; /* outlives the part */
    IndexStore *indexes;            /* likewise */
    TextList files;                 /* the probed path; for loose images, the whole run of them */
    bool is_alone;                  /* the source has no other part */
    bool is_first;
} PartRequest;

typedef struct {
    /* As for a whole source, but in the part's own class numbers, and before --classes,
     * and --label-type. `format` is filled in by the caller. */
    SourceInfo info;
    void *state; /* the format's own */
} Part;

/* Callbacks mirror source/source.h, with `row` counted within the part. Parts may be opened on
 * several threads at once. `open` refuses an --emit column that it can tell is missing. */
typedef struct {
    const char *name; /* for --format */
    bool (*probe)(const Probe *probe);
    bool (*open)(const PartRequest *request, Part *part, Error *error);
    void (*close)(Part *part);
    Extent (*locate)(const Part *part, uint64_t row, Arena *arena);
    /* `sample` arrives zeroed. */
    bool (*parse)(const Part *part, uint64_t row, Bytes record, Arena *arena, StoredSample *sample,
                  Error *error);
    const char *(*name_row)(const Part *part, uint64_t row, Arena *arena);
    /* Optional, where the index holds them; otherwise the record is read and parsed. With
     * `key_of`, `parse` must give any columns without the record. */
    Bytes (*key_of)(const Part *part, uint64_t row, Arena *arena);
    int64_t (*class_of)(const Part *part, uint64_t row);
    bool (*read_numbers)(const Part *part, const char *column, double *numbers, Error *error);
    void (*list_passed_over)(const Part *part, Buffer *paths);
    void (*list_lone_labels)(const Part *part, Buffer *paths);
    uint32_t (*repeats_of)(const Part *part, uint64_t row); /* where `has_repeats` */
    /* In place of `parse`, where a sample is no single record. The first starts the reads that the
     * second is likely to want. `locate` then gives the image's own file, or else no bytes of the
     * part's. */
    void (*foresee)(const Part *part, uint64_t row, Fetch *fetch, Arena *arena);
    bool (*gather)(const Part *part, uint64_t row, Fetch *fetch, Arena *arena, StoredSample *sample,
                   Error *error);
    /* Optional, in place of `class_of`: every row's. */
    bool (*read_classes)(const Part *part, int64_t *classes, Error *error);
    bool has_own_splits; /* `open` acts on --split */
} SourceFormat;
