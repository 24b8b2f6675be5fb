/* The settings that follow from the written ones, and the rules between options. */
#pragma once

#include "config/settings.h"

/* Rank and world size, from the options or the launcher. Returns through `cpu_sharers` how many
 * ranks share the CPUs that this one may use. */
bool derive_ranks(Settings *settings, const SettingsInput *input, int *cpu_sharers, Error *error);

bool derive_emit(Settings *settings, Error *error);
