/* What the commands that pass over every sample share: the progress line, and --on-error. */
#pragma once

#include "cli/progress.h"
#include "engine/sweep.h"

/* As sweep_run. `progress` counts the samples, and is the caller's to clear before a message. */
bool sweep_with_progress(const Pipeline *pipeline, Sweep sweep, Progress *progress, Error *error);

/* Names the bad sample and adds it to `skipped`, or fails as --on-error and --max-errors say. */
bool skip_bad_sample(const Settings *settings, const Error *fault, Progress *progress,
                     uint64_t *skipped, Error *error);

/* For a command that reads every sample: says so, where the settings choose among them. */
void tell_that_all_are_read(const Settings *settings, const char *command);
