#include "cli/commands.h"

const Subcommand COMMANDS[] = {
    {"run", command_run, "Write batches to standard output, or to the folder --output.", true},
    {"info", command_info, "Describe the data set, and the batches that run would make.", false},
    {"check", command_check, "Decode every sample, and list the bad ones.", false},
    {"stats", command_stats, "Measure mean, deviation, class counts and image sizes.", false},
    {"preview", command_preview, "Draw a contact sheet of transformed samples.", false},
    {"index", command_index, "Build the indexes that make opening and decoding faster.", false},
    {"pack", command_pack, "Write the data set as RecordIO or WebDataset shards.", false},
    {"bench", command_bench, "Measure the rate, and say what limits it.", false},
    {"env", command_env, "Show each setting, where it came from, and what the machine has.", false},
};

const size_t COMMAND_COUNT = COUNT_OF(COMMANDS);
