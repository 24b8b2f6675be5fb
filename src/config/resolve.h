/* From all that the user wrote to the settings of a run. */
#pragma once

#include "config/settings.h"

/* Resolves flags, variables, --config, --preset and defaults, in that order of strength. `workers`,
 * `prefetch`, `rank`, `world_size` and `simd` come out as numbers. Free it after a failure too. */
bool settings_load(Settings *settings, const SettingsInput *input, Error *error);
void settings_free(Settings *settings);

/* Where `error` speaks of an option whose bare variable is set but unread, adds which one to set.
 */
void settings_explain(const Settings *settings, Error *error);
