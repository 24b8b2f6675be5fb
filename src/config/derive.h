/* The settings that follow from the written ones, and the rules between options. */
#pragma once

#include "config/settings.h"

/* Rank, world size and this rank's share of the machine, from the options or the launcher. */
bool derive_ranks(Settings *settings, const SettingsInput *input, Error *error);

bool derive_list_options(Settings *settings, Error *error);

/* --weights, and each SOURCE @FILE. It comes last, since the groups are copies of the source. */
bool derive_source_groups(Settings *settings, Error *error);
