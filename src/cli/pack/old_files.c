#include "cli/pack/old_files.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "io/path.h"
#include "source/expand.h"
#include "source/folder/contents.h"

/* The search for old shards ends after so many numbers without one. */
enum { LONGEST_GAP = 1000 };

static bool check_is_no_source(PackOutput *output, const char *path, TextList sources,
                               Error *error) {
    const char *folder =
        arena_format(&output->arena, "%.*s.", BYTES_ARG(path_folder(bytes_of_text(path))));
    for (size_t i = 0; i < sources.count; i++)
        if (paths_are_one(path, sources.items[i]) || paths_are_one(folder, sources.items[i]))
            return FAIL(error, ERROR_USAGE,
                        "--output: %s is part of the source %s; write to another folder", path,
                        sources.items[i]);
    return true;
}

static bool check_existing(PackOutput *output, const char *path, TextList sources, Error *error) {
    if (!output->settings->overwrite)
        return FAIL(error, ERROR_SYSTEM, "%s exists already; pass --overwrite to replace it", path);
    return !output->digits || check_is_no_source(output, path, sources, error);
}

bool old_files_find(PackOutput *output, Error *error) {
    TextList sources;
    if (!expand_sources(output->settings->sources, patience_of(output->settings), &output->arena,
                        &sources, error))
        return false;
    for (uint64_t shard = 0; shard < (output->digits ? output->old_end + LONGEST_GAP : 1);
         shard++) {
        for (int i = 0; i < pack_file_count(output->writer); i++) {
            const char *path = pack_output_file(output, shard, i);
            if (!path_exists(path))
                continue;
            if (!check_existing(output, path, sources, error))
                return false;
            output->old_end = shard + 1;
        }
    }
    return true;
}

bool old_files_check_surplus(PackOutput *output, uint64_t first, Error *error) {
    for (uint64_t shard = first; shard < output->old_end; shard++) {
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
    bool ok = old_files_check_surplus(output, first, error);
    for (uint64_t shard = first; ok && shard < output->old_end; shard++)
        ok = !path_exists(pack_output_path(output, shard)) || remove_shard(output, shard, error);
    return ok;
}

void old_files_tell_of_others(PackOutput *output) {
    Bytes path = path_folder(bytes_of_text(pack_output_path(output, 0)));
    const char *folder = path.size ? arena_text(&output->arena, path) : "./";
    Buffer shards = {0};
    Error unwanted;
    if (output->digits &&
        folder_contents_add(folder, patience_of(output->settings), &output->arena, &shards,
                            &unwanted) &&
        shards.size / sizeof(char *) > output->shards_done)
        notice("%s reads as %zu shards, of which %" PRIu64
               " are new; move the others away, or name the "
               "new ones with braces",
               folder, shards.size / sizeof(char *), output->shards_done);
    buffer_free(&shards);
}
