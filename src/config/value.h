/* Between an option's text and its place in Settings. */
#pragma once

#include "config/options.h"

/* `text` must live in the settings' arena. The error gives the cause alone. */
bool option_store(const Option *option, const char *text, Settings *settings, Error *error);

/* The value in force, as a user would write it. */
const char *option_show(const Option *option, const Settings *settings, Arena *arena);

/* Whether it is one of the words for on or off. */
bool is_switch_value(const char *text);
