/* The shipped files of settings, in share/stoker/presets beside the executable's folder. */
#pragma once

#include "config/settings.h"

/* Sorted. */
TextList preset_names(Arena *arena);
/* NULL, with the nearest name in the error, where there is no such preset. */
const char *preset_path(const char *name, Arena *arena, Error *error);
