#include "cli/pack/output.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "io/path.h"
#include "source/expand.h"

enum { MOST_DIGITS = 20 };

static const PackWriter *const WRITERS[] = {&PACK_RECORDIO, &PACK_TAR};

static const char *path_of(PackOutput *output, uint64_t shard, const char *extension) {
    if (!output->digits)
        return arena_format(&output->arena, "%s%s", output->before, extension);
    return arena_format(&output->arena, "%s%0*" PRIu64 "%s%s", output->before, output->digits,
                        shard, output->after, extension);
}

const char *pack_output_path(PackOutput *output, uint64_t shard) {
    return path_of(output, shard, output->writer->extensions[0]);
}

/* Any other % is part of the name. */
static void find_number(PackOutput *output, char *stem) {
    output->before = stem;
    for (char *percent = stem; (percent = strchr(percent, '%')); percent++) {
        char *end = percent + 1 + strspn(percent + 1, "0123456789");
        if (*end != 'd')
            continue;
        long digits = strtol(percent + 1, NULL, 10);
        output->digits = (int)CLAMP(digits, 1, MOST_DIGITS);
        output->after = end + 1;
        *percent = '\0';
        return;
    }
}

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* A finished shard takes its name while later sources are still to be read. */
static bool check_is_no_source(PackOutput *output, const char *path, TextList sources,
                               Error *error) {
    const char *folder =
        arena_format(&output->arena, "%.*s.", BYTES_ARG(path_folder(bytes_of_text(path))));
    for (size_t i = 0; i < sources.count; i++)
        if (is_same_file(path, sources.items[i]) || is_same_file(folder, sources.items[i]))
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

/* Shards that this run may never reach count too, since they would pass for part of its output. */
static bool check_what_exists(PackOutput *output, Error *error) {
    TextList sources;
    if (!expand_sources(output->settings->sources, patience_of(output->settings), &output->arena,
                        &sources, error))
        return false;
    enum { LONGEST_GAP = 1000 };
    for (uint64_t shard = 0, end = output->digits ? LONGEST_GAP : 1; shard < end; shard++) {
        for (int i = 0; i < PACK_MOST_FILES && output->writer->extensions[i]; i++) {
            const char *path = path_of(output, shard, output->writer->extensions[i]);
            if (!path_exists(path))
                continue;
            if (!check_existing(output, path, sources, error))
                return false;
            end = output->digits ? shard + LONGEST_GAP : end;
        }
    }
    return true;
}

bool pack_output_plan(PackOutput *output, const Settings *settings, Error *error) {
    *output = (PackOutput){.settings = settings};
    Bytes pattern = bytes_of_text(settings->output ? settings->output : "");
    for (size_t i = 0; i < COUNT_OF(WRITERS); i++)
        if (bytes_equal(bytes_of_text((const char *)pattern.data + path_stem(pattern).size),
                        bytes_of_text(WRITERS[i]->extensions[0])))
            output->writer = WRITERS[i];
    if (!output->writer)
        return FAIL(error, ERROR_USAGE,
                    "--output: pack needs a name such as out.rec, out.tar or 'out-%%06d.tar'");
    find_number(output, arena_text(&output->arena, path_stem(pattern)));
    if (!output->digits && (settings->maxcount || settings->maxsize))
        return FAIL(error, ERROR_USAGE,
                    "--output: --maxcount and --maxsize need a number in it, as in '%s-%%06d%s'",
                    output->before, output->writer->extensions[0]);
    return check_what_exists(output, error);
}

static void drop_shard(PackShard *shard) {
    for (int i = 0; i < PACK_MOST_FILES; i++)
        output_file_discard(shard->files[i]);
    buffer_free(&shard->record);
    name_table_free(&shard->names);
    arena_free(&shard->arena);
    *shard = (PackShard){0};
}

void pack_output_close(PackOutput *output) {
    drop_shard(&output->shard);
    arena_free(&output->arena);
}

static bool start_shard(PackOutput *output, const PackContents *contents, Error *error) {
    PackShard *shard = &output->shard;
    shard->contents = contents;
    Bytes folder = path_folder(bytes_of_text(pack_output_path(output, output->shards_done)));
    if (folder.size && !make_folders(arena_text(&output->arena, folder), error))
        return false;
    for (int i = 0; i < PACK_MOST_FILES && output->writer->extensions[i]; i++) {
        const char *path = path_of(output, output->shards_done, output->writer->extensions[i]);
        if (!(shard->files[i] = output_file_create(path, output->settings->overwrite, error)))
            return false;
    }
    return output->writer->start(shard, error);
}

/* The container is named last, so that it is never seen without the files beside it. */
static bool finish_shard(PackOutput *output, Error *error) {
    PackShard *shard = &output->shard;
    bool ok = output->writer->finish(shard, error) &&
              output_file_patch(shard->files[0], 0, NULL, 0, error); /* a full disk shows here */
    for (int i = PACK_MOST_FILES; ok && i-- > 0;) {
        ok = !shard->files[i] || output_file_commit(shard->files[i], error);
        shard->files[i] = NULL;
    }
    drop_shard(shard);
    output->shards_done += ok;
    return ok;
}

static bool format_sample(PackOutput *output, const PackContents *contents,
                          const PackSample *sample, Error *error) {
    PackShard *shard = &output->shard;
    if (!shard->files[0] && !start_shard(output, contents, error))
        return false;
    arena_reset(&shard->arena);
    shard->record.size = 0;
    return output->writer->format(shard, sample, error) ||
           FAIL_IN(error, "%.*s", BYTES_ARG(sample->key));
}

static bool overflows(const PackOutput *output) {
    const PackShard *shard = &output->shard;
    uint64_t maxcount = output->settings->maxcount, maxsize = output->settings->maxsize;
    uint64_t size =
        output_file_size(shard->files[0]) + shard->record.size + output->writer->end_size;
    return (maxcount && shard->count == maxcount) || (maxsize && shard->count && size > maxsize);
}

bool pack_output_add(PackOutput *output, const PackContents *contents, const PackSample *sample,
                     Error *error) {
    PackShard *shard = &output->shard;
    if (!format_sample(output, contents, sample, error))
        return false;
    if (overflows(output) &&
        !(finish_shard(output, error) && format_sample(output, contents, sample, error)))
        return false;
    if (output->writer->note && !output->writer->note(shard, sample, error))
        return false;
    shard->count++;
    return output_file_write(shard->files[0], shard->record.data, shard->record.size, error);
}

bool pack_output_finish(PackOutput *output, Error *error) {
    if (!output->shard.files[0])
        return FAIL(error, ERROR_DATA, "%s: no sample was left to pack", output->settings->output);
    if (!finish_shard(output, error))
        return false;
    const char *next = pack_output_path(output, output->shards_done);
    if (output->digits && path_exists(next))
        notice("%s and any shards behind it are from before, and were left as they are", next);
    return true;
}
