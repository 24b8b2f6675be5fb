/* The commands and options, from their tables, on standard output. */
#pragma once

#include "cli/commands.h"

/* `command` is NULL for the whole program. */
void help_print(const Subcommand *command);

/* The man page's list of options. */
void help_print_roff(void);
