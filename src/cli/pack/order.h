/* Which samples `stoker pack` writes, and in what order: one pass, as in epoch 0 of a run. */
#pragma once

#include "engine/sweep.h"

/* Sets aside the settings that describe epochs and ranks, and says so unless a preset made them. */
void pack_keep_to_one_pass(Settings *settings);

/* `*order` is NULL for a stream. */
bool pack_open_order(const Dataset *dataset, Order **order, Error *error);
