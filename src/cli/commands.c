#include "cli/commands.h"

#include <assert.h>

#define SOURCE_OPTIONS "format split root path label classes fields mask "

/* Groups of options, by the part of the work that reads them. */
#define OPENING                                                                                    \
    SOURCE_OPTIONS                                                                                 \
    "source label-type bbox-format encoding delimiter header index disk-cache timeout quiet "      \
    "preset config "                                                                               \
    "name "
#define WORKING                                                                                    \
    "workers thread-pool mp-worker-nthreads mp-opencv-num-threads prefetch io simd trace "
#define DECODING "color axes exif decoder "
#define TRANSFORMING DECODING "transform buckets plugin fast-decode seed on-error max-errors "
#define CHOOSING "sampler batch-sampler weights epoch-size seed "
#define ORDERING                                                                                   \
    CHOOSING "batch-size shuffle last-batch repeats shuffle-buffer resume rank world-size "
#define SHAPING "dtype layout batchify emit "
#define LOADING                                                                                    \
    OPENING WORKING TRANSFORMING ORDERING SHAPING                                                  \
        "epochs cache cache-size pin-memory pin-device-id device "

/* clang-format off */
const Subcommand COMMANDS[] = {
    {"run", command_run, "Write batches to standard output, or to the folder --output.",
     "photos/ --preset imagenet-train --epochs 90 | python train.py",
     "root path label fields batch-size epochs shuffle seed last-batch sampler buckets epoch-size resume transform "
     "dtype batchify emit on-error workers device cache output preset",
     LOADING "overwrite",
     .detects_ranks = true},
    {"info", command_info, "Describe the data set, and the batches that run would make.",
     "train.csv --path 'images/{id}.jpg' --label breed",
     SOURCE_OPTIONS "batch-size sampler buckets epoch-size transform emit json preset",
     OPENING ORDERING SHAPING "color axes exif plugin workers thread-pool mp-worker-nthreads prefetch "
     "decoder device fast-decode simd", false},
    {"check", command_check, "Decode every sample, and list the bad ones.",
     "photos/ > bad.txt",
     SOURCE_OPTIONS "sampler exif workers json quiet",
     OPENING WORKING DECODING CHOOSING "emit", false},
    {"stats", command_stats, "Measure mean, deviation, class counts and image sizes.",
     "photos/ --transform 'Resize(256), CenterCrop(224)'",
     SOURCE_OPTIONS "sampler transform color exif on-error max-errors workers json quiet",
     OPENING WORKING TRANSFORMING CHOOSING, false},
    {"preview", command_preview, "Draw a contact sheet of transformed samples.",
     "photos/ --preset imagenet-train --batch-size 16 --output sheet.png",
     SOURCE_OPTIONS "batch-size shuffle seed sampler buckets transform exif emit output overwrite preset",
     LOADING, false},
    {"index", command_index, "Build the indexes that make opening and decoding faster.",
     "photos/",
     "format root path index buckets workers json quiet",
     OPENING WORKING "emit exif", false},
    {"pack", command_pack, "Write the data set as RecordIO or WebDataset shards.",
     "photos/ --output 'shards/%04d.tar' --maxcount 10000",
     "root path label classes fields shuffle seed sampler transform emit on-error max-errors workers "
     "output overwrite quality maxcount maxsize json quiet",
     OPENING WORKING TRANSFORMING CHOOSING "shuffle-buffer repeats rank", false},
    {"bench", command_bench, "Measure the rate, and say what limits it.",
     "photos/ --preset imagenet-train --workers 4",
     "batch-size epochs transform dtype workers thread-pool prefetch pin-memory device cache "
     "cache-size fast-decode io trace json preset",
     LOADING, false},
    {"env", command_env, "Show each setting, where it came from, and what the machine has.",
     "--preset imagenet-train",
     "plugin json operators preset config name",
     LOADING "output overwrite quality maxcount maxsize", false},
};
/* clang-format on */

const size_t COMMAND_COUNT = COUNT_OF(COMMANDS);

const Subcommand *command_find(const char *name) {
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(name, COMMANDS[i].name) == 0)
            return &COMMANDS[i];
    }
    return NULL;
}

static bool is_listed(const char *names, const Option *option) {
    for (const char *at = names; *at; at += strspn(at, " ")) {
        Bytes name = {(const uint8_t *)at, strcspn(at, " ")};
        const Option *named = option_find(name);
        assert(named);
        if (named == option)
            return true;
        at += name.size;
    }
    return false;
}

bool command_features(const Subcommand *command, const Option *option) {
    return is_listed(command->main_options, option);
}

bool command_uses(const Subcommand *command, const Option *option) {
    return command_features(command, option) || is_listed(command->other_options, option);
}
