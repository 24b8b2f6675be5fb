/* The commands. Each returns false with an error to print, whose kind sets the exit status. */
#pragma once

#include "config/options.h"

typedef struct {
    const char *name;
    bool (*run)(const Settings *settings, Error *error);
    const char *summary;
    const char *example;       /* the words after its name */
    const char *main_options;  /* by spaces: those that help describes */
    const char *other_options; /* the rest of those that have an effect; these may repeat */
    bool detects_ranks;
} Subcommand;

extern const Subcommand COMMANDS[];
extern const size_t COMMAND_COUNT;

/* NULL if there is none. */
const Subcommand *command_find(const char *name);
/* Whether that is one of its main options. */
bool command_features(const Subcommand *command, const Option *option);
/* Every command takes every option, but only these have an effect. */
bool command_uses(const Subcommand *command, const Option *option);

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
