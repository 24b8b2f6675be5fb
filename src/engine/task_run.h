/* Runs a task on an engine of its own. */
#pragma once

#include "engine/task.h"

/* `dataset` was opened for a task. It forks, as engine_open does. */
bool task_run(Dataset *dataset, const Task *task, Error *error);
