/* Every setting of a run, resolved. config/options.c declares their flags, ranges and defaults. */
#pragma once

#include "base/arena.h"
#include "base/bounds.h"
#include "base/error.h"
#include "base/machine.h"
#include "base/objects.h"
#include "base/role.h"
#include "config/template.h"

/* A number or choice that was left to be worked out. */
enum { SETTING_AUTO = -1 };

/* What --buckets puts first in a transform that lacks that operator. */
#define BUCKET_TRANSFORM "ResizeToBucket()"

typedef enum { LAST_KEEP, LAST_DISCARD, LAST_ROLLOVER, LAST_PAD } LastBatch;
typedef enum { LABEL_TYPE_AUTO, LABEL_TYPE_FLOAT, LABEL_TYPE_TAGS } LabelType;
typedef enum { BOX_XYWH, BOX_XYXY, BOX_CXCYWH, BOX_YXYX, BOX_ORDER_COUNT } BoxOrder;
typedef enum { HEADER_INFERRED, HEADER_PRESENT, HEADER_ABSENT } HeaderRule;
typedef enum { COLOR_RGB, COLOR_GRAY, COLOR_RAW } Color;
typedef enum { AXES_HWC, AXES_CHW } Axes;
typedef enum { EXIF_IGNORE, EXIF_APPLY } ExifRule; /* SETTING_AUTO: ignore, with a notice */
typedef enum { BATCHIFY_STACK, BATCHIFY_PAD, BATCHIFY_LIST } Batchify;
typedef enum { ON_ERROR_FAIL, ON_ERROR_SKIP, ON_ERROR_REPLACE } OnError;
typedef enum { CACHE_NONE, CACHE_DECODED } CacheKind;
typedef enum { DECODER_AUTO, DECODER_LIBJPEG, DECODER_CUDA } DecoderChoice;

typedef struct {
    const char **items;
    size_t count;
} TextList;

/* The built-in fields that --emit asks for: each one's name in the batch, or NULL. */
typedef struct {
    const char *key, *crop, *size, *bytes;
    /* A source's own column of the same name takes the place of these. */
    const char *original_size, *offset, *source, *to_original;
    const char *details[DETAIL_COUNT];
} Emit;

/* A field that --fields, --mask or --emit takes from the source. */
typedef struct {
    const char *name;
    Role role;
    const char *where; /* a column, or a template */
    bool is_template;
    Template path;      /* `where`, taken apart; a column is one piece */
    const char *option; /* that asks for it */
} FieldRequest;

/* Each layer takes the group that it owns. Text that isn't set is NULL. A choice is an int that
 * holds the enum named beside it. */

typedef struct SourceSettings {
    TextList names; /* as given: braces and globs are not expanded yet */
    const char *format, *root, *path, *label, *classes, *mask, *fields_text, *index;
    const char *split;
    int label_type;  /* LabelType */
    int bbox_format; /* a BoxOrder; plus BOX_ORDER_COUNT for fractions of the sides */
    const char *encoding, *delimiter_text;
    char delimiter;    /* 0 unless set; ' ' for runs of spaces, and '\n' for none */
    int header_switch; /* 0, 1 or SETTING_AUTO */
    HeaderRule header;

    /* Worked out from the above, and from the other groups. */
    int field_count, column_count;
    FieldRequest fields[2 * LIMIT_FIELDS];
    const char *columns[LIMIT_FIELDS]; /* the columns or members that each sample is read with */
    const char *column_options[LIMIT_FIELDS]; /* the option that asks for each */
    bool wants_keys;
    bool indexes_all; /* also what a run would learn only as it goes */
    bool takes_npy;   /* a .npy file is named as an image */
    double timeout;
    struct Network *network; /* the Settings own it */
    bool quiet;

    /* With --weights or a SOURCE @FILE, the arguments are opened in groups, each with settings of
     * its own. The whole then has the names of all, and the options of the first. */
    struct SourceSettings *groups;
    size_t group_count;
    size_t first_argument; /* of a group: the number of its first SOURCE */
    bool is_one_argument;  /* all its names come from one @FILE */
    bool has_company;      /* there are other groups */
} SourceSettings;

typedef struct {
    int64_t batch_size, epochs, repeats;
    uint64_t seed;
    int64_t epoch_size; /* or SETTING_AUTO */
    bool shuffle;
    const char *weights_text;
    const double *weights;  /* or NULL; a share for each group of the source, which add up to 1 */
    int64_t shuffle_buffer; /* bytes */
    int last_batch;         /* LastBatch */
    const char *sampler, *batch_sampler, *resume;
    const char *buckets;
    bool one_step_a_bucket; /* for preview: an epoch is each bucket's first step */
    int64_t rank, world_size;
    const char *ranks_from; /* what the ranks were detected from, or NULL */
} OrderSettings;

typedef struct {
    const char *code;
    TextList plugins;
    int dtype;    /* DType, or SETTING_AUTO */
    int layout;   /* Layout */
    int color;    /* Color */
    int axes;     /* Axes, or SETTING_AUTO: the format's usual ones, with a notice where in doubt */
    int exif;     /* ExifRule */
    int batchify; /* Batchify */
    const char *emit_text;
    Emit emit;
    int decoder; /* DecoderChoice */
    bool fast_decode;
    bool keeps_corners; /* of boxes, whatever format the transform gives them; no option sets it */
} TransformSettings;

typedef struct {
    int64_t count, mp_worker_nthreads, mp_opencv_num_threads, prefetch;
    bool prefetch_may_grow; /* it was left open, so the engine may raise it to suit the data */
    bool thread_pool, pin_memory;
    double timeout;
    int on_error; /* OnError */
    int64_t max_errors;
    const char *device;
    int64_t pin_device_id; /* or SETTING_AUTO */
    int io;                /* IoMethod, of io/reader.h */
    int simd;              /* SimdLevel: never above the machine's */
    int cache;             /* CacheKind */
    int64_t cache_size;    /* or SETTING_AUTO */
    int64_t disk_cache;    /* bytes; 0 for none */
    const char *trace;
    int own_gpu;     /* PyTorch's current one, else the local rank's; it wraps around their count */
    int local_ranks; /* on this machine */
    int cpus;        /* this rank's share of the machine's */
} WorkerSettings;

typedef struct {
    const char *output;                 /* NULL: standard output, or the command's own default */
    int64_t quality, maxcount, maxsize; /* the last two: 0 for no limit */
    bool overwrite, json, operators, quiet;
} CommandSettings;

typedef struct {
    SourceSettings source;
    OrderSettings order;
    TransformSettings transform;
    WorkerSettings workers;
    CommandSettings command;
    const char *name, *config, *preset;

    const char **origins; /* for each option, what set it; NULL for a default */
    const char **unread;  /* likewise, a bare variable that `name` kept from setting it */
    Arena arena;          /* owns all the text */
} Settings;

typedef struct {
    int count; /* the words after the command: sources and flags */
    char *const *words;
    char *const *environment; /* as `environ`; NULL for none */
    bool detect_ranks;
    int group_rank, group_size; /* of a live torch.distributed group; the size is 0 without one */
    int current_gpu, gpu_count; /* PyTorch's: -1 until CUDA is initialised; 0 where unknown */
} SettingsInput;

/* The GPU that a --device without a number stands for; -1 for any other --device. */
int settings_default_gpu(const Settings *settings);
