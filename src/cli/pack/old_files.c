#include "cli/pack/old_files.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "io/path.h"
#include "source/expand.h"
#include "source/folder/contents.h"
#include "source/image_file.h"

/* The search for old shards ends after so many numbers without one. */
enum { LONGEST_GAP = 1000 };

/* Both what was named, and the shards that a folder among it stands for. */
static bool list_sources(PackOutput *output, Buffer *sources, Error *error) {
    Timeout timeout = source_timeout(&output->settings->source);
    TextList named;
    if (!expand_sources(output->settings->source.names, timeout, &output->arena, &named,
                        &(const char *){NULL}, error))
        return false;
    buffer_append(sources, named.items, named.count * sizeof *named.items);
    for (size_t i = 0; output->settings->command.overwrite && i < named.count; i++) {
        if (!path_names_image(bytes_of_text(named.items[i])) &&
            !folder_contents_add(named.items[i], &output->settings->source, &output->arena, sources,
                                 error))
            return false;
    }
    return true;
}

/* One container may replace itself, but only with all of its samples. */
static bool check_is_no_source(PackOutput *output, const char *path, int file, TextList sources,
                               Error *error) {
    const Settings *settings = output->settings;
    if (!output->digits && file == 0 && !settings->order.sampler && !settings->order.batch_sampler)
        return true;
    const char *folder =
        arena_format(&output->arena, "%.*s.", BYTES_ARG(path_folder(bytes_of_text(path))));
    for (size_t i = 0; i < sources.count; i++)
        if (paths_are_one(path, sources.items[i]) ||
            (output->digits && paths_are_one(folder, sources.items[i])))
            return FAIL(error, ERROR_USAGE,
                        "--output: %s is part of the source %s; write somewhere else", path,
                        sources.items[i]);
    return true;
}

static bool find_existing(PackOutput *output, TextList sources, Error *error) {
    for (uint64_t shard = 0; shard < (output->digits ? output->old_end + LONGEST_GAP : 1);
         shard++) {
        for (int i = 0; i < pack_file_count(output->writer); i++) {
            const char *path = pack_output_file(output, shard, i);
            if (!path_exists(path))
                continue;
            if (!output->settings->command.overwrite)
                return FAIL(error, ERROR_SYSTEM,
                            "%s exists already; pass --overwrite to replace it", path);
            if (!check_is_no_source(output, path, i, sources, error))
                return false;
            output->old_end = shard + 1;
            output->old_set += i == 0 && output->old_set == shard;
        }
    }
    return true;
}

bool old_files_find(PackOutput *output, Error *error) {
    Buffer paths = {0};
    bool ok =
        list_sources(output, &paths, error) &&
        find_existing(output, (TextList){(const char **)paths.data, paths.size / sizeof(char *)},
                      error);
    buffer_free(&paths);
    return ok;
}

bool old_files_check_surplus(PackOutput *output, uint64_t first, Error *error) {
    for (uint64_t shard = first; shard < output->old_set; shard++) {
        const char *path = pack_output_path(output, shard);
        if (path_exists(path) && !output->writer->wrote(path, output->settings))
            return FAIL(error, ERROR_SYSTEM,
                        "%s would be read as one of the new shards, but pack didn't write it, and "
                        "won't remove it; move it away, or write to another folder",
                        path);
    }
    return true;
}

/* The container goes first, so that it is never seen without the files beside it. */
static bool remove_shard(PackOutput *output, uint64_t shard, Error *error) {
    for (int i = 0; i < pack_file_count(output->writer); i++) {
        const char *path = pack_output_file(output, shard, i);
        if (unlink(path) != 0 && errno != ENOENT)
            return FAIL(error, ERROR_SYSTEM, "can't remove the old %s: %s", path, strerror(errno));
    }
    output->shards_removed++;
    return true;
}

bool old_files_remove_surplus(PackOutput *output, uint64_t first, Error *error) {
    bool ok = true;
    for (uint64_t shard = first; ok && shard < output->old_set; shard++)
        ok = !path_exists(pack_output_path(output, shard)) || remove_shard(output, shard, error);
    return ok;
}

void old_files_tell_of_others(PackOutput *output) {
    const char *last = pack_output_path(output, MAX(output->old_end, 1) - 1);
    if (output->old_end > MAX(output->old_set, output->shards_done) && path_exists(last)) {
        notice("%s and any other shards behind a gap in the old numbers were left as they are; "
               "move them away, or name the new ones with braces",
               last);
        return;
    }
    Bytes path = path_folder(bytes_of_text(pack_output_path(output, 0)));
    const char *folder = path.size ? arena_text(&output->arena, path) : "./";
    Buffer shards = {0};
    Error unwanted;
    if (output->digits &&
        folder_contents_add(folder, &(SourceSettings){.timeout = output->settings->source.timeout},
                            &output->arena, &shards, &unwanted) &&
        shards.size / sizeof(char *) > output->shards_done)
        notice("%s reads as %zu shards, of which %" PRIu64
               " are new; move the others away, or name the new ones with braces",
               folder, shards.size / sizeof(char *), output->shards_done);
    buffer_free(&shards);
}
