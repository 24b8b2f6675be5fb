/* Tab completion from the command and option tables, for the scripts in etc/completions. */
#pragma once

#include <stdbool.h>

/* `words` follow "stoker", and the last is the one being typed. Prints each candidate on a line,
 * with any description after a tab. False where the shell should offer file names. */
bool complete_word(int count, char **words);
