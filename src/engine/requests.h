/* The fields that are asked of a source, which are final only once it has shown its columns. */
#pragma once

#include "engine/dataset.h"

/* Opens `dataset->source`, and completes `dataset->source_settings`. All groups of the source then
 * have every field that the whole has, with the same role. */
bool requests_open_source(Dataset *dataset, DatasetUse use, Error *error);
