/* The option that a user meant by a name that is none. */
#pragma once

#include "config/options.h"

typedef struct {
    const Option *option; /* NULL where nothing is near */
    const char *value;    /* the one that does what was meant, or NULL */
} Guess;

/* `name` has no dashes before it. It may be misspelt, or another program's. */
Guess option_guess(const char *name);
