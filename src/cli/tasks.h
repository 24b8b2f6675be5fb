/* What the commands that pass over every sample share: the progress line, and --on-error. */
#pragma once

#include "cli/progress.h"
#include "engine/task.h"

/* As task_run. `progress` counts the samples, and is the caller's to clear before a message. */
bool task_run_with_progress(Dataset *dataset, Task task, Progress *progress, Error *error);

/* Names the bad sample and adds it to `skipped`, or fails as --on-error and --max-errors say. */
bool skip_bad_sample(const Settings *settings, const Error *fault, Progress *progress,
                     uint64_t *skipped, Error *error);

/* For a command that examines samples. `*order` is the part that a split or a file of indices
 * chooses, or NULL for all of them. Other ways to choose get a notice. */
bool open_chosen_part(const Dataset *dataset, const char *command, Order **order, Error *error);
