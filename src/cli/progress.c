#include "cli/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

static const uint64_t REDRAW_NANOSECONDS = 200000000;

Progress progress_start(const Settings *settings, uint64_t total) {
    return (Progress){.enabled = !settings->command.quiet && isatty(STDERR_FILENO),
                      .total = total,
                      .started = clock_now()};
}

void progress_add(Progress *progress, uint64_t samples) {
    progress->done += samples;
    if (!progress->enabled || clock_now() - progress->drawn < REDRAW_NANOSECONDS)
        return;
    progress->drawn = clock_now();
    progress->shown = true;
    double rate = (double)progress->done / clock_seconds_since(progress->started);
    char outlook[96] = "";
    if (progress->total >= progress->done && rate > 0) {
        uint64_t left = (uint64_t)((double)(progress->total - progress->done) / rate);
        snprintf(outlook, sizeof outlook, ", %d%%, %" PRIu64 ":%02d:%02d left",
                 (int)(100.0 * (double)progress->done / (double)progress->total), left / 3600,
                 (int)(left / 60 % 60), (int)(left % 60));
    }
    /* The cursor goes back to the start, so that any other line simply writes over this one. */
    fprintf(stderr, "\033[K%" PRIu64 " samples, %.0f a second%s\r", progress->done, rate, outlook);
}

void progress_clear(Progress *progress) {
    if (progress->shown)
        fputs("\033[K", stderr);
    progress->shown = false;
}
