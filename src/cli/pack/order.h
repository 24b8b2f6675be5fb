/* Which samples `stoker pack` writes, and in what order: one pass, as in epoch 0 of a run. */
#pragma once

#include "engine/task.h"

/* Sets aside the settings that describe epochs and ranks, and says so unless a preset made them. */
OrderSettings pack_one_pass(const Settings *settings);

/* `*order` is NULL for a stream. */
bool pack_open_order(const Dataset *dataset, const OrderSettings *settings, Order **order,
                     Error *error);
