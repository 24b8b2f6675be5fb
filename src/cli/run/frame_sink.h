/* Where frames go: standard output, or a file each in the folder --output. */
#pragma once

#include "cli/run/frame.h"
#include "config/settings.h"

typedef struct {
    const Settings *settings;
    Frame frame;
    bool has_begun;
} FrameSink;

/* Refuses a terminal, and a folder that holds an earlier run, but changes nothing yet. */
bool frame_sink_open(FrameSink *sink, const Settings *settings, Error *error);
/* NULL writes the end frame. */
bool frame_sink_write(FrameSink *sink, const stoker_batch *batch, Error *error);
void frame_sink_close(FrameSink *sink);
