/* Settings as written, before one wins and is parsed. All text is in the caller's arena. */
#pragma once

#include "config/options.h"

typedef struct {
    const Option *option;
    const char *value;
    const char *origin; /* for messages: "--seed", "STOKER_SEED", "train.env:3: STOKER_SEED" */
} Assignment;

typedef struct {
    const char *name, *value;
    const char *origin;
} Variable;

/* Each appends to a Buffer of its result type. Errors are ERROR_USAGE. */

/* Assignments from the words after the command. */
bool read_flags(int count, char *const *words, Arena *arena, Buffer *assignments, Error *error);

/* Variables from `environ`, or from a file of NAME=value lines. */
void read_environment(char *const *environment, Arena *arena, Buffer *variables);
bool read_config_file(const char *path, Arena *arena, Buffer *variables, Error *error);

typedef struct {
    const char *name; /* the loader's, or NULL */
    bool bare_all;    /* with a name, bare variables still give every option */
    bool warn_unknown;
} VariableScope;

/* Assignments from the variables meant for this loader, the weakest first. */
void select_variables(const Buffer *variables, VariableScope scope, Arena *arena,
                      Buffer *assignments);

/* Whether any variable is STOKER_NAME__SOMETHING for this name. */
bool variables_mention(const Buffer *variables, const char *name);
