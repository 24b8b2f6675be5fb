#include "config/options.h"

#include <ctype.h>

/* Names the fields, so that the rest of an entry may be left out. */
#define OPTION(flag, kind, field, ...)                                                             \
    {                                                                                              \
        .name = (flag), .type = OPTION_##kind, .offset = offsetof(Settings, field),                \
        .value = __VA_ARGS__                                                                       \
    }
#define RANGE(low, high) .least = (low), .most = (high)
#define ANY 1e18

/* clang-format off */
const Option OPTIONS[] = {
    OPTION("source", LIST, source.names, "SOURCE", "none",
           "A folder, list or container, or @FILE of settings for one. The words that are not flags are sources.", .heading = "Data"),
    OPTION("format", TEXT, source.format, "NAME", "auto", "The sources' format, by default detected from their content."),
    OPTION("split", TEXT, source.split, "NAME", "auto", "Which split of a source that has several: train by default."),
    OPTION("root", TEXT, source.root, "FOLDER", "auto", "Where a list's paths start, its own folder by default; or a folder inside an archive."),
    OPTION("path", TEXT, source.path, "TEMPLATE", "auto",
           "The column or field that holds each image or its path, or a path made of columns: '{id}.jpg'."),
    OPTION("label", TEXT, source.label, "COLUMN,...", "auto", "The columns or fields that hold the labels, a file of them for arrays, folder, or none."),
    OPTION("label-type", CHOICE, source.label_type, "auto|float|tags", "auto",
           "With float, whole-number labels are F32 too. With tags, a cell is a set of classes, and the label is multi-hot."),
    OPTION("bbox-format", CHOICE, source.bbox_format, "xywh|xyxy|cxcywh|yxyx|rel-xywh|rel-xyxy|rel-cxcywh|rel-yxyx|none", "xywh",
           "The four numbers of a bbox in the column objects. With rel- they are fractions of the image's sides; none leaves out these boxes, and a TFRecord's."),
    OPTION("encoding", TEXT, source.encoding, "NAME", "auto",
           "A list's encoding, as iconv names it. Unless set: UTF-16, UTF-8, or else Windows-1252."),
    OPTION("delimiter", TEXT, source.delimiter_text, "C", "auto",
           "What separates a list's cells: one character, tab, space (any run of them), or none."),
    OPTION("header", SWITCH, source.header_switch, NULL, "auto", "Whether a list's first row names its columns. Inferred by default."),
    OPTION("classes", TEXT, source.classes, "FILE", "none",
           "One class map for every split: a name a line, JSON, or another data set."),
    OPTION("fields", TEXT, source.fields_text, "NAME=ROLE:WHERE,...", "none",
           "More fields, from columns, members or files: 'depth=map:depth/{key}.png'. The roles are image, map, mask, text, bytes, int and float."),
    OPTION("mask", TEXT, source.mask, "WHERE", "none", "Each sample's mask, as in 'masks/{key}.png'. Short for --fields mask=mask:WHERE."),
    OPTION("index", TEXT, source.index, "FILE", "auto",
           "Where the index is kept: under $XDG_CACHE_HOME/stoker by default."),

    OPTION("batch-size", INTEGER, order.batch_size, "N", "64", "Rows in a batch, on each rank.",
           RANGE(1, 1 << 20), .heading = "Order"),
    OPTION("epochs", INTEGER, order.epochs, "N", "1",
           "Counted from epoch 0, also after a resume. 0 is endless.", RANGE(0, INT32_MAX)),
    OPTION("shuffle", SWITCH, order.shuffle, NULL, "off", "A full permutation, new each epoch."),
    OPTION("seed", BITS, order.seed, "N", "0", "Decides the order and every random draw."),
    OPTION("last-batch", CHOICE, order.last_batch, "keep|discard|rollover|pad", "keep",
           "What becomes of the samples that don't fill an epoch's last batch."),
    OPTION("sampler", TEXT, order.sampler, "KIND", "all",
           "Which samples, in what order: split:A-B (percent), interval:K, balanced, weighted:COLUMN, or @FILE of indices."),
    OPTION("weights", TEXT, order.weights_text, "W,W,...", "none",
           "Each SOURCE's share of an epoch. Each is gone through in its own order, over the epochs."),
    OPTION("batch-sampler", TEXT, order.batch_sampler, "@FILE", "none",
           "A batch of indices a line. Excludes batch size, shuffle, sampler and last batch."),
    OPTION("buckets", TEXT, order.buckets, "SIDE|HxW,...", "none",
           "Batch images of similar aspect ratio: by kohya's list for a resolution such as 1024, or by these heights and widths."),
    OPTION("epoch-size", INTEGER, order.epoch_size, "N", "auto",
           "Samples in an epoch, over all ranks: the source's by default.", RANGE(1, 1e15)),
    OPTION("repeats", INTEGER, order.repeats, "N", "1",
           "Each index so many times running. The epoch gets no longer.", RANGE(1, 1 << 20)),
    OPTION("shuffle-buffer", SIZE, order.shuffle_buffer, "SIZE", "256M",
           "The memory through which a stream is shuffled.", RANGE(0, ANY)),
    OPTION("resume", TEXT, order.resume, "STATE", "none",
           "Continue after the batch with this state. @FILE reads it from a file. EPOCH:BATCH starts "
           "at that batch."),
    OPTION("rank", INTEGER, order.rank, "N", "auto",
           "This process's number, from 0. Detected under torchrun, MPI and srun.", RANGE(0, 1 << 20),
           .is_machine = true),
    OPTION("world-size", INTEGER, order.world_size, "N", "auto",
           "The number of ranks. 1 turns detection off.", RANGE(1, 1 << 20), .is_machine = true),

    OPTION("transform", TEXT, transform.code, "CODE", "none",
           "The inside of a torchvision Compose([...]). See stoker-transforms(7).", .heading = "Batches"),
    OPTION("plugin", LIST, transform.plugins, "FILE", "none", "A shared object that adds operators."),
    OPTION("dtype", CHOICE, transform.dtype, "u8|f32|f16|bf16", "auto",
           "The images' type: the transform's last by default, and u8 without one."),
    OPTION("layout", CHOICE, transform.layout, "nchw|nhwc", "nchw", "The order of the images' axes."),
    OPTION("color", CHOICE, transform.color, "rgb|gray|raw", "rgb",
           "What every image is converted to. With raw it keeps its bands and its type."),
    OPTION("axes", CHOICE, transform.axes, "hwc|chw", "auto",
           "Of an image saved as an array. Unless set, hwc for .npy, and chw for TIFF pages."),
    OPTION("exif", CHOICE, transform.exif, "ignore|apply", "auto",
           "EXIF rotation. Unless set it is ignored, and the first rotated file gets a notice."),
    OPTION("batchify", CHOICE, transform.batchify, "stack|pad|list", "stack",
           "Images of unequal size are refused, padded at the bottom and right, or listed."),
    OPTION("emit", TEXT, transform.emit_text, "FIELD,...", "none",
           "More fields: key, crop, size, original_size, offset, to_original, source, bytes; for each box, masks, keypoints, iscrowd, area, difficult; or a source's own. NEW=FIELD renames one."),
    OPTION("on-error", CHOICE, workers.on_error, "fail|skip|replace", "fail", "What a bad sample does."),
    OPTION("max-errors", INTEGER, workers.max_errors, "N", "100",
           "Bad samples allowed for each rank and epoch. -1 allows any.", RANGE(-1, ANY)),

    OPTION("workers", INTEGER, workers.count, "N", "auto",
           "Unless set, the usable CPUs over local ranks and threads a worker. 0 works on the calling thread.",
           RANGE(0, 1024), .is_machine = true, .heading = "Speed"),
    OPTION("thread-pool", SWITCH, workers.thread_pool, NULL, "off", "Threads in place of forked processes.",
           .is_machine = true),
    OPTION("mp-worker-nthreads", INTEGER, workers.mp_worker_nthreads, "N", "1",
           "Threads that work on samples in each forked worker. OpenMP gets one.", RANGE(1, 256),
           .is_machine = true, .old_variable = "MXNET_MP_WORKER_NTHREADS"),
    OPTION("mp-opencv-num-threads", INTEGER, workers.mp_opencv_num_threads, "N", "0",
           "OpenCV's threads in each forked worker. Under 1 means none.", RANGE(INT32_MIN, 256),
           .is_machine = true, .old_variable = "MXNET_MP_OPENCV_NUM_THREADS"),
    OPTION("prefetch", INTEGER, workers.prefetch, "N", "auto", "Batches in flight. 0 makes each on demand.",
           RANGE(0, 1024), .is_machine = true),
    OPTION("timeout", REAL, workers.timeout, "SECONDS", "120",
           "How long one sample may take before the run fails. With an hf:// source it is 420 by default.", RANGE(0.001, 1e9), .is_machine = true),
    OPTION("pin-memory", SWITCH, workers.pin_memory, NULL, "off", "Page-lock the batches. Warns without CUDA.",
           .is_machine = true),
    OPTION("pin-device-id", INTEGER, workers.pin_device_id, "N", "auto",
           "The GPU that batches are page-locked for: the local rank's by default.", RANGE(0, 1024),
           .is_machine = true),
    OPTION("device", TEXT, workers.device, "DEVICE", "cpu",
           "Where batches are finished: cpu, cuda (the local rank's), cuda:N or auto.", .is_machine = true),
    OPTION("cache", CHOICE, workers.cache, "none|decoded", "none",
           "With decoded, pixels are kept between epochs, as many as fit."),
    OPTION("cache-size", SIZE, workers.cache_size, "SIZE", "auto",
           "Memory for what is kept between epochs: JPEG seek points, baseline copies of progressive "
           "files, and decoded pixels. 0 keeps nothing. Unless set, a quarter of what is free, or half "
           "with --cache decoded, over local ranks.", RANGE(0, ANY)),
    OPTION("disk-cache", SIZE, workers.disk_cache, "SIZE", "0",
           "Keep so much of what servers send under $XDG_CACHE_HOME/stoker, for all ranks and later runs.",
           RANGE(0, ANY), .is_machine = true),
    OPTION("fast-decode", SWITCH, transform.fast_decode, NULL, "off",
           "Shrink large JPEG files while decoding. This changes pixels."),
    OPTION("decoder", CHOICE, transform.decoder, "auto|libjpeg|cuda", "auto",
           "With libjpeg, the fast JPEG path is off; with cuda, the GPU of --device decodes. The "
           "pixels are the same."),
    OPTION("io", CHOICE, workers.io, "uring|pread", "auto",
           "How files are read. Unless set, io_uring reads ahead whenever the storage is slow.",
           .is_machine = true),
    OPTION("simd", CHOICE, workers.simd, "none|avx2|avx512", "auto", "The widest instructions to use.",
           .is_machine = true),

    OPTION("output", TEXT, command.output, "PATH", "-",
           "For run, a folder of frames. For pack and preview, the file to write.", .heading = "Output"),
    OPTION("overwrite", SWITCH, command.overwrite, NULL, "off", "Replace output that exists already."),
    OPTION("quality", INTEGER, command.quality, "N", "95", "The JPEG quality when pack re-encodes.",
           RANGE(1, 100)),
    OPTION("maxcount", INTEGER, command.maxcount, "N", "0", "Samples in a shard that pack writes. 0 is any.",
           RANGE(0, ANY)),
    OPTION("maxsize", SIZE, command.maxsize, "SIZE", "0", "Bytes in a shard that pack writes. 0 is any.",
           RANGE(0, ANY)),
    OPTION("trace", TEXT, workers.trace, "FILE", "none", "Write a timeline of the stages, for Perfetto or Chrome."),
    OPTION("json", SWITCH, command.json, NULL, "off", "Print the report as JSON."),
    OPTION("operators", SWITCH, command.operators, NULL, "off", "Make env list the transform operators."),
    OPTION("quiet", SWITCH, command.quiet, NULL, "off", "Show no progress line.", .is_machine = true),

    OPTION("preset", TEXT, preset, "NAME", "none", "A shipped file of settings. stoker env lists them.",
           .heading = "Settings"),
    OPTION("config", TEXT, config, "FILE", "none", "A file of STOKER_NAME=value lines."),
    OPTION("name", TEXT, name, "NAME", "none",
           "Read STOKER_NAME__OPTION, and from bare variables only the machine's options."),
};
/* clang-format on */

const size_t OPTION_COUNT = COUNT_OF(OPTIONS);

bool option_names_match(const char *name, Bytes typed) {
    bool same = strlen(name) == typed.size;
    for (size_t i = 0; same && i < typed.size; i++)
        same = name[i] == (typed.data[i] == '_' ? '-' : tolower(typed.data[i]));
    return same;
}

const Option *option_find(Bytes name) {
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        if (option_names_match(option->name, name))
            return option;
    }
    return NULL;
}

const char *option_variable(const Option *option, const char *loader, Arena *arena) {
    char *variable = arena_format(arena, VARIABLE_PREFIX "%s%s%s", loader ? loader : "",
                                  loader ? "__" : "", option->name);
    for (unsigned char *at = (unsigned char *)variable; *at; at++)
        *at = isalnum(*at) ? toupper(*at) : '_';
    return variable;
}

const char *settings_origin(const Settings *settings, const char *name) {
    const Option *option = option_find(bytes_of_text(name));
    return option && settings->origins ? settings->origins[option - OPTIONS] : NULL;
}
