/* The commands. Each returns false with an error to print, whose kind sets the exit status. */
#pragma once

#include "config/settings.h"

typedef struct {
    const char *name;
    bool (*run)(const Settings *settings, Error *error);
    const char *summary;
    bool detects_ranks;
} Subcommand;

extern const Subcommand COMMANDS[];
extern const size_t COMMAND_COUNT;

bool command_run(const Settings *settings, Error *error);
bool command_info(const Settings *settings, Error *error);
bool command_check(const Settings *settings, Error *error);
bool command_stats(const Settings *settings, Error *error);
bool command_pack(const Settings *settings, Error *error);
bool command_index(const Settings *settings, Error *error);
bool command_preview(const Settings *settings, Error *error);
bool command_bench(const Settings *settings, Error *error);
bool command_env(const Settings *settings, Error *error);

/* The engine that libstoker spawns. It takes the words after "serve", and returns the exit status.
 */
int serve_main(int count, char **words);
