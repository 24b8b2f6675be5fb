/* A data set: numbered samples, or a stream of them, from one or more files and folders.
 *
 * An open Source is read-only, holds no thread, and is shared by threads and forked children.
 * Reading a sample has two steps, so that the bytes can be fetched ahead between them:
 * source_locate says where they are, and source_parse makes a StoredSample of them. */
#pragma once

#include "base/image.h"
#include "base/objects.h"
#include "config/settings.h"
#include "io/extent.h"
#include "io/fetch.h"
#include "io/timeout.h"

typedef enum {
    LABEL_NONE,
    LABEL_CLASS,  /* I64 [N] */
    LABEL_REAL,   /* F32 [N] */
    LABEL_VECTOR, /* F32 [N, label_width] */
    LABEL_TAGS,   /* a set of classes; only in a part, for its source has LABEL_VECTOR */
} LabelKind;

typedef enum {
    PAYLOAD_ENCODED, /* an image file's bytes */
    PAYLOAD_PIXELS,  /* decoded already: MNIST, CIFAR, .npy images */
    PAYLOAD_ARRAY,   /* no image: delivered as it is, and takes no transform */
} PayloadKind;

/* How a list is read, in the words of the options that overrule it. Zeroed for other sources. */
typedef struct {
    const char *encoding;
    const char *delimiter; /* NULL for JSON, and where a line is one cell */
    bool header;
    const char *path, *label; /* `label` is NULL without one */
} ListDescription;

typedef struct {
    const char *format;       /* "folder", "recordio", ...; "mixed" where the parts differ */
    bool is_stream;           /* in a mixture: any part is one */
    const char *stream_cause; /* for messages: "it is compressed" */
    uint64_t count;           /* of the samples that are in no stream */
    uint64_t fingerprint;     /* of numbering and labels; equal for a copy elsewhere */
    uint64_t content_hash;    /* of each file's start, if its records are equally long; or 0 */
    bool labels_vary; /* within such a file, so that the fingerprint still tells something */
    LabelKind label_kind;
    int label_width;
    size_t class_count;             /* the largest class + 1; 0 when unknown */
    const char *const *class_names; /* NULL when classes are bare numbers */
    bool is_multi_hot;              /* LABEL_VECTOR has an element for each class */
    bool has_boxes;
    bool boxes_are_optional; /* a transform that can't move them runs without them */
    ObjectFacts objects;     /* what goes with them; a source has what all its parts have */
    bool has_repeats;        /* see source_repeats */
    int gather_reads; /* the most that source_foresee starts; 0 where all samples are records */
    /* NULL, or one line on data that the source holds and no sample delivers. The user was told. */
    const char *left_out;
    bool heeds_label, heeds_path; /* whether --label and --path choose anything in it */
    size_t column_count;          /* what --emit can name */
    const char *const *columns;
    ListDescription list;      /* of the first list among the parts */
    const char *stored_fields; /* of a packed set, as sample/stored_fields.h reads them; or NULL */
    PayloadKind payload;       /* PAYLOAD_ENCODED if any part is; then each sample tells */
    struct {
        DType dtype;
        int rank;
        int64_t shape[TENSOR_MAX_RANK - 1];
    } array; /* one row, for PAYLOAD_ARRAY */
} SourceInfo;

/* Where images have labels too, the classes are theirs, and those of boxes are bare numbers. */
static inline bool classes_are_of_boxes(const SourceInfo *info) {
    return info->has_boxes && info->label_kind == LABEL_NONE;
}

/* Borrows from the source, the record and the arena. */
typedef struct {
    Bytes key;                  /* the path below the root, or the container's own key */
    Bytes data;                 /* the encoded image, or the array's row in host byte order */
    Image pixels;               /* in place of `data` where `pixels.pixels` is set; read-only */
    int64_t label;              /* LABEL_CLASS */
    int64_t argument;           /* the number of its SOURCE; source_parse fills it in */
    const float *labels;        /* LABEL_REAL and LABEL_VECTOR */
    Bytes fields[LIMIT_FIELDS]; /* as text, in the order of SourceSettings.columns */
    const int64_t *tags;        /* LABEL_TAGS */
    size_t tag_count;
    Box *boxes;
    size_t box_count;
    bool boxes_are_fractions;     /* of the image's sides, not pixels */
    const ObjectDetails *details; /* one for each box; or NULL, which is as if all were zeroed */
    const char *box_fault; /* NULL, or why its objects are malformed; bad for whoever uses them */
} StoredSample;

typedef struct Source Source;

/* Where an index is asked for, this plus its part's number stands for any record of a stream. */
#define SOURCE_STREAM_INDEX (UINT64_C(1) << 62)

static inline Timeout source_timeout(const SourceSettings *settings) {
    return (Timeout){.seconds = settings->timeout, .network = settings->network};
}

/* Expands, probes and indexes `settings->names`. Borrows `settings` until it is closed. */
Source *source_open(const SourceSettings *settings, Error *error);
/* As source/counted.h describes. */
Source *source_open_counted(const SourceSettings *settings, uint64_t count);
void source_close(Source *source);
const SourceInfo *source_info(const Source *source);

/* Fails if a local file of the source no longer starts as it did, or has another size. */
bool source_check_unchanged(const Source *source, Error *error);

/* These three allocate only from `arena`. A record is followed by ARENA_SLACK readable bytes. */
Extent source_locate(const Source *source, uint64_t index, Arena *arena);
/* The error gives the cause alone: the caller adds source_name. */
bool source_parse(const Source *source, uint64_t index, Bytes record, Arena *arena,
                  StoredSample *sample, Error *error);
/* For messages: the file, and the member or record within it. */
const char *source_name(const Source *source, uint64_t index, Arena *arena);

/* Some samples are no single record, as a table's rows aren't. For those, the first returns true
 * with the reads started, and the second takes the place of source_parse. */
bool source_foresee(const Source *source, uint64_t index, Fetch *fetch, Arena *arena);
bool source_gather(const Source *source, uint64_t index, Fetch *fetch, Arena *arena,
                   StoredSample *sample, Error *error);

/* For set-up work: locates, reads and parses, without read-ahead. */
bool source_read(const Source *source, uint64_t index, Arena *arena, StoredSample *sample,
                 Error *error);
/* Gives the sample's key and columns, if the index holds them. */
bool source_peek(const Source *source, uint64_t index, Arena *arena, StoredSample *sample);

/* One of the files or folders that a source is joined from. */
typedef struct {
    size_t number;
    uint64_t first, count; /* of its samples */
    Bytes folder;          /* itself, or the one that holds it */
    bool is_listed;        /* source_peek knows its samples */
    bool is_stream;
    const SourceSettings *settings; /* those of its group */
} PartFacts;

size_t source_part_count(const Source *source);
PartFacts source_part(const Source *source, size_t number);
PartFacts source_part_of(const Source *source, uint64_t index);

/* The parts of one of SourceSettings.groups; or all of them, where there are no groups. */
typedef struct {
    const char *name; /* for messages */
    size_t first_part;
    uint64_t first, count;  /* of its samples */
    bool is_stream;         /* it then has one part, and no count */
    const SourceInfo *info; /* of its first part */
} GroupFacts;

size_t source_group_count(const Source *source);
GroupFacts source_group(const Source *source, size_t number);
size_t source_group_of(const Source *source, uint64_t index);

/* Without reading the sample: its key where the index has it, otherwise its number as text. */
Bytes source_listed_key(const Source *source, uint64_t index, Arena *arena);

/* Every sample's class (LABEL_CLASS only), or number in a column, into `count` elements. */
bool source_read_classes(const Source *source, int64_t *classes, Error *error);
bool source_read_numbers(const Source *source, const char *column, double *numbers, Error *error);

/* How often the source itself wants this sample in an epoch: 1, unless it `has_repeats`. */
uint32_t source_repeats(const Source *source, uint64_t index);

/* Appends the path of each file that a folder's scan left out, with its NUL. */
void source_list_passed_over(const Source *source, Buffer *paths);
/* The same for each label file that has no image. */
void source_list_lone_labels(const Source *source, Buffer *paths);

/* The file that holds, or would hold, this source's index; NULL if there is no place for one. Other
 * indexes of the source add a suffix to it. */
const char *source_index_path(const Source *source);
