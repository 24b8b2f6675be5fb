/* Opens a source, settles its fields, and compiles their transform. */
#pragma once

#include "engine/dataset.h"

/* Borrows `settings`. Close it after a failure too. */
bool dataset_open(Dataset *dataset, const Settings *settings, DatasetUse use, Error *error);
void dataset_close(Dataset *dataset);
