/* The commands and options, from their tables; on standard output, unless `out` says. */
#pragma once

#include <stdio.h>

#include "cli/commands.h"

/* The first screen: an example and the commands. */
void help_print_overview(FILE *out);

/* `command` is NULL for the whole program. */
void help_print(const Subcommand *command);

/* The man page's list of options. */
void help_print_roff(void);
