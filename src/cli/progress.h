/* A line on standard error with the rate and the time left, shown only on a terminal. */
#pragma once

#include "config/settings.h"

typedef struct {
    bool enabled, shown;
    uint64_t total, done;
    uint64_t started, drawn;
} Progress;

/* `total` counts samples; 0 where it is unknown. */
Progress progress_start(const Settings *settings, uint64_t total);
void progress_add(Progress *progress, uint64_t samples);
/* Wipes the line, before a message and at the end. */
void progress_clear(Progress *progress);
