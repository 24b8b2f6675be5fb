/* What a format tells of its data set, and of each sample as it is stored. */
#pragma once

#include "base/image.h"
#include "base/objects.h"
#include "config/settings.h"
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
    bool boxes_are_fractions; /* of the image's sides, not pixels */
    Size stated_size;         /* of the image that they were drawn on; 0 by 0 where nothing says */
    const ObjectDetails *details; /* one for each box; or NULL, which is as if all were zeroed */
    const char *box_fault; /* NULL, or why its objects are malformed; bad for whoever uses them */
} StoredSample;

/* Where an index is asked for, this plus its part's number stands for any record of a stream. */
#define SOURCE_STREAM_INDEX (UINT64_C(1) << 62)

static inline Timeout source_timeout(const SourceSettings *settings) {
    return (Timeout){.seconds = settings->timeout, .network = settings->network};
}
