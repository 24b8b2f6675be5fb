#include "cli/commands.h"

#include <assert.h>

#define SOURCE_OPTIONS "format root path label classes mask "

/* clang-format off */
const Subcommand COMMANDS[] = {
    {"run", command_run, "Write batches to standard output, or to the folder --output.",
     "photos/ --preset imagenet-train --epochs 90 | python train.py",
     "root path label batch-size epochs shuffle seed last-batch sampler epoch-size resume transform "
     "dtype batchify emit on-error workers device cache output preset",
     .detects_ranks = true},
    {"info", command_info, "Describe the data set, and the batches that run would make.",
     "train.csv --path 'images/{id}.jpg' --label breed",
     SOURCE_OPTIONS "batch-size sampler epoch-size transform emit json preset", false},
    {"check", command_check, "Decode every sample, and list the bad ones.",
     "photos/ > bad.txt",
     SOURCE_OPTIONS "sampler exif workers json quiet", false},
    {"stats", command_stats, "Measure mean, deviation, class counts and image sizes.",
     "photos/ --transform 'Resize(256), CenterCrop(224)'",
     SOURCE_OPTIONS "sampler transform color exif on-error max-errors workers json quiet", false},
    {"preview", command_preview, "Draw a contact sheet of transformed samples.",
     "photos/ --preset imagenet-train --batch-size 16 --output sheet.png",
     SOURCE_OPTIONS "batch-size shuffle seed sampler transform exif emit output overwrite preset",
     false},
    {"index", command_index, "Build the indexes that make opening and decoding faster.",
     "photos/",
     "format root path index workers json quiet", false},
    {"pack", command_pack, "Write the data set as RecordIO or WebDataset shards.",
     "photos/ --output 'shards/%04d.tar' --maxcount 10000",
     "root path label classes shuffle seed sampler transform emit on-error max-errors workers "
     "output overwrite quality maxcount maxsize json quiet", false},
    {"bench", command_bench, "Measure the rate, and say what limits it.",
     "photos/ --preset imagenet-train --workers 4",
     "batch-size epochs transform dtype workers thread-pool prefetch pin-memory device cache "
     "cache-size fast-decode io trace json preset", false},
    {"env", command_env, "Show each setting, where it came from, and what the machine has.",
     "--preset imagenet-train",
     "plugin json operators preset config name", false},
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

bool command_features(const Subcommand *command, const Option *option) {
    for (const char *at = command->main_options; *at; at += strspn(at, " ")) {
        Bytes name = {(const uint8_t *)at, strcspn(at, " ")};
        const Option *named = option_find(name);
        assert(named);
        if (named == option)
            return true;
        at += name.size;
    }
    return false;
}
