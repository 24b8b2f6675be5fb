/* A sample on its way from a worker to a container. */
#pragma once

#include "cli/pack/writer.h"
#include "engine/task.h"

/* Refuses what a container can't hold. */
bool pack_check_dataset(const Dataset *dataset, Error *error);

/* A Task's work. */
bool pack_sample_make(const TaskItem *item, Buffer *result, Error *error);
/* Borrows from what that made. */
PackSample pack_sample_view(Bytes result, int field_count);
