#include "cli/run/frame_sink.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/memory.h"
#include "io/output_file.h"

/* The most that an ordinary user may ask for by default. It saves most of the pipe's context
 * switches. vmsplice would save a copy too, but a reader that splices onward, as pv does, would
 * then see a slot that has been filled again. */
enum { PIPE_SIZE = 1 << 20 };

enum { RANK_DIGITS = 5, PLACE_SIZE = 48 };

/* Counts the frames from the place `first` on, and removes them if asked to. They are this rank's,
 * and for rank 0 also those of ranks that an earlier, larger run had. */
static int find_frames(const Settings *settings, const char *first, bool remove_them) {
    DIR *folder = opendir(settings->command.output);
    int count = 0;
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        char *place;
        long rank = strtol(entry->d_name, &place, 10);
        bool is_frame = place - entry->d_name >= RANK_DIGITS &&
                        (fnmatch("-[0-9]*-[0-9]*.safetensors", place, 0) == 0 ||
                         strcmp(place, "-end.safetensors") == 0);
        bool is_ours = rank == settings->order.rank ||
                       (settings->order.rank == 0 && rank >= settings->order.world_size);
        if (!is_frame || !is_ours || strcmp(place + 1, first) < 0)
            continue;
        if (rank != settings->order.rank && *first && place[1] == 'e')
            continue; /* a rank that a resumed run no longer has keeps its end frame */
        count++;
        if (remove_them)
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    if (folder)
        closedir(folder);
    return count;
}

bool frame_sink_open(FrameSink *sink, const Settings *settings, Error *error) {
    *sink = (FrameSink){.settings = settings};
    if (!settings->command.output && isatty(STDOUT_FILENO))
        return FAIL(error, ERROR_USAGE,
                    "batches are binary, and standard output is a terminal; pipe them into a "
                    "program, or pass --output FOLDER");
    if (settings->command.output && !settings->command.overwrite && !settings->order.resume &&
        find_frames(settings, "", false))
        return FAIL(error, ERROR_USAGE,
                    "--output: %s holds the frames of an earlier run; pass --overwrite to replace "
                    "them, or --resume to go on",
                    settings->command.output);
    return true;
}

/* "EPOCH-BATCH", or "end", which sorts after digits. */
static void name_place(const stoker_batch *batch, char place[PLACE_SIZE]) {
    if (batch)
        snprintf(place, PLACE_SIZE, "%06" PRIu64 "-%09" PRIu64, batch->epoch, batch->number);
    else
        snprintf(place, PLACE_SIZE, "end");
}

/* Frames left from an earlier run would pass for part of this one. */
static bool begin(const Settings *settings, const stoker_batch *first, Error *error) {
    if (!settings->command.output) {
        fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_SIZE);
        return true;
    }
    char place[PLACE_SIZE] = "";
    if (settings->order.resume)
        name_place(first, place);
    find_frames(settings, place, true);
    return make_folders(settings->command.output, error);
}

static bool write_file(const FrameSink *sink, const stoker_batch *batch, Error *error) {
    char place[PLACE_SIZE];
    name_place(batch, place);
    char *path = must_format("%s/%0*" PRId64 "-%s.safetensors", sink->settings->command.output,
                             RANK_DIGITS, sink->settings->order.rank, place);
    OutputFile *file = output_file_create(path, true, error);
    free(path);
    bool ok = file != NULL;
    for (int i = 0; ok && i < sink->frame.part_count; i++)
        ok = output_file_write(file, sink->frame.parts[i].data, sink->frame.parts[i].size, error);
    if (ok)
        return output_file_commit(file, error);
    output_file_discard(file);
    return false;
}

bool frame_sink_write(FrameSink *sink, const stoker_batch *batch, Error *error) {
    if (!sink->has_begun && !begin(sink->settings, batch, error))
        return false;
    sink->has_begun = true;
    frame_describe(&sink->frame, batch);
    if (sink->settings->command.output)
        return write_file(sink, batch, error);
    for (int i = 0; i < sink->frame.part_count; i++) {
        if (!write_fully(STDOUT_FILENO, sink->frame.parts[i].data, sink->frame.parts[i].size))
            return FAIL(error, ERROR_SYSTEM, "can't write to standard output: %s", strerror(errno));
    }
    return true;
}

void frame_sink_close(FrameSink *sink) {
    frame_free(&sink->frame);
}
