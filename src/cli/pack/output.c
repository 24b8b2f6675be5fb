#include "cli/pack/output.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/pack/old_files.h"
#include "io/path.h"

enum { MOST_DIGITS = 20 };

static const PackWriter *const WRITERS[] = {&PACK_RECORDIO, &PACK_TAR};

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

bool pack_output_plan(PackOutput *output, const Settings *settings, Error *error) {
    *output = (PackOutput){.settings = settings};
    Bytes pattern = bytes_of_text(settings->command.output ? settings->command.output : "");
    for (size_t i = 0; i < COUNT_OF(WRITERS); i++)
        if (bytes_equal(bytes_of_text((const char *)pattern.data + path_stem(pattern).size),
                        bytes_of_text(WRITERS[i]->extensions[0])))
            output->writer = WRITERS[i];
    if (!output->writer)
        return FAIL(error, ERROR_USAGE,
                    "--output: pack needs a name such as out.rec, out.tar or 'out-%%06d.tar'");
    find_number(output, arena_text(&output->arena, path_stem(pattern)));
    if (!output->digits && (settings->command.maxcount || settings->command.maxsize))
        return FAIL(error, ERROR_USAGE,
                    "--output: --maxcount and --maxsize need a number in it, as in '%s-%%06d%s'",
                    output->before, output->writer->extensions[0]);
    return old_files_find(output, error);
}

bool pack_output_expect(PackOutput *output, uint64_t samples, Error *error) {
    uint64_t maxcount = output->settings->command.maxcount;
    if (output->settings->command.maxsize)
        return true;
    return old_files_check_surplus(output, maxcount ? DIVIDE_UP(samples, maxcount) : 1, error);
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
    OutputFile **whole = (OutputFile **)output->whole.data;
    for (size_t i = 0; i < output->whole.size / sizeof(OutputFile *); i++)
        output_file_discard(whole[i]);
    buffer_free(&output->whole);
    arena_free(&output->arena);
}

static bool start_shard(PackOutput *output, const PackContents *contents, Error *error) {
    PackShard *shard = &output->shard;
    shard->contents = contents;
    Bytes folder = path_folder(bytes_of_text(pack_output_path(output, output->shards_done)));
    if (folder.size && !make_folders(arena_text(&output->arena, folder), error))
        return false;
    for (int i = 0; i < pack_file_count(output->writer); i++) {
        const char *path = pack_output_file(output, output->shards_done, i);
        if (!(shard->files[i] =
                  output_file_create(path, output->settings->command.overwrite, error)))
            return false;
    }
    return output->writer->start(shard, error);
}

static bool name_whole_files(PackOutput *output, Error *error) {
    OutputFile **whole = (OutputFile **)output->whole.data;
    for (size_t i = 0; i < output->whole.size / sizeof(OutputFile *); i++) {
        bool named = output_file_commit(whole[i], error);
        whole[i] = NULL;
        if (!named)
            return false;
    }
    output->whole.size = 0;
    return true;
}

/* The container is named last, so that it is never seen without the files beside it. An old set
 * stays whole until all of the new one is, so that a failure leaves no mix of the two. */
static bool finish_shard(PackOutput *output, Error *error) {
    PackShard *shard = &output->shard;
    bool ok = output->writer->finish(shard, error);
    for (int i = pack_file_count(output->writer); ok && i-- > 0;) {
        ok = output_file_finish(shard->files[i], error);
        buffer_append(&output->whole, &shard->files[i], sizeof(OutputFile *));
        shard->files[i] = NULL;
    }
    drop_shard(shard);
    output->shards_done += ok;
    return ok && (output->old_end || name_whole_files(output, error));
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
    uint64_t maxcount = output->settings->command.maxcount,
             maxsize = output->settings->command.maxsize;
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
        return FAIL(error, ERROR_DATA, "%s: no sample was left to pack",
                    output->settings->command.output);
    return finish_shard(output, error) &&
           old_files_check_surplus(output, output->shards_done, error) &&
           name_whole_files(output, error) &&
           old_files_remove_surplus(output, output->shards_done, error);
}
