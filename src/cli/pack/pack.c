/* stoker pack: writes a source as RecordIO or WebDataset files. */
#include <inttypes.h>
#include <stdio.h>

#include "base/json_text.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/pack/advice.h"
#include "cli/pack/old_files.h"
#include "cli/pack/order.h"
#include "cli/pack/output.h"
#include "cli/pack/sample.h"
#include "cli/sweeping.h"
#include "source/archive/webdataset.h"
#include "source/container/members.h"

typedef struct {
    Settings settings; /* a shallow copy, with the fields to keep as its --emit */
    Dataset dataset;
    Order *order; /* NULL for a stream */
    PackContents contents;
    PackOutput output;
    Progress progress;
    ClassRuns packed;
    uint64_t skipped;
    Arena arena;
} Pack;

/* A list without a header has only numbers for names, and a JSON member is kept whole. */
static bool is_worth_keeping(const Emit *kept, const char *column, Arena *arena) {
    Bytes field = webdataset_field(bytes_of_text(column), arena);
    int64_t number;
    if (!field.size || text_to_integer(field, &number) ||
        bytes_start_with(field, JSON_COLUMN_PREFIX, strlen(JSON_COLUMN_PREFIX)))
        return false;
    for (int i = 0; i < kept->field_count; i++)
        if (bytes_equal(field, webdataset_field(bytes_of_text(kept->fields[i].name), arena)))
            return false;
    return true;
}

static void keep_all_columns(Pack *pack) {
    const SourceInfo *source = source_info(pack->dataset.source);
    Emit *emit = &pack->settings.transform.emit;
    for (size_t i = 0; i < source->column_count; i++) {
        const char *column = arena_text(&pack->arena, bytes_of_text(source->columns[i]));
        if (!is_worth_keeping(emit, column, &pack->arena))
            continue;
        if (emit->field_count == LIMIT_FIELDS) {
            notice("only the first %d fields are kept, not '%s'; --emit chooses them", LIMIT_FIELDS,
                   column);
            return;
        }
        emit->fields[emit->field_count].name = column;
        emit->fields[emit->field_count++].column = column;
    }
}

/* A source shows its columns only once it is open, and an index may hold just those asked for. A
 * stream, which may not open twice, has none, and looks its fields up in each record. */
static bool open_with_fields(Pack *pack, Error *error) {
    Settings *settings = &pack->settings;
    if (!dataset_open(&pack->dataset, settings, false, error))
        return false;
    if (settings->transform.emit_text)
        return true;
    keep_all_columns(pack);
    if (!settings->transform.emit.field_count || source_info(pack->dataset.source)->is_stream)
        return true;
    dataset_close(&pack->dataset);
    bool quiet = settings->command.quiet;
    settings->command.quiet = true; /* its notices have been given */
    bool ok = dataset_open(&pack->dataset, settings, false, error);
    settings->command.quiet = quiet;
    return ok;
}

static bool make_sample(void *context, const SweepItem *item, Buffer *result, Error *error) {
    return pack_sample_make(&((const Pack *)context)->dataset, item, result, error);
}

static bool write_sample(void *context, uint64_t position, Bytes result, const Error *fault,
                         Error *error) {
    (void)position;
    Pack *pack = context;
    if (fault)
        return skip_bad_sample(&pack->settings, fault, &pack->progress, &pack->skipped, error);
    PackSample sample = pack_sample_view(result, pack->settings.transform.emit.field_count);
    class_runs_add(&pack->packed, sample.label);
    return pack_output_add(&pack->output, &pack->contents, &sample, error);
}

static void print_json(Pack *pack) {
    Buffer files = {0};
    for (uint64_t i = 0; i < pack->output.shards_done; i++) {
        buffer_format(&files, "%s", i ? ", " : "");
        json_append_string(&files, bytes_of_text(pack_output_path(&pack->output, i)));
    }
    printf("{\"samples\": %" PRIu64 ", \"skipped\": %" PRIu64 ", \"files\": [%.*s]}\n",
           pack->packed.samples, pack->skipped, BYTES_ARG(files));
    buffer_free(&files);
}

static void report(Pack *pack) {
    const Settings *settings = &pack->settings;
    PackOutput *output = &pack->output;
    uint64_t last = output->shards_done - 1;
    if (settings->command.json)
        print_json(pack);
    if (settings->command.quiet)
        return;
    if (!settings->command.json)
        notice("packed %" PRIu64 " samples into %s%s%s", pack->packed.samples,
               pack_output_path(output, 0), last ? " to " : "",
               last ? pack_output_path(output, last) : "");
    if (output->shards_removed)
        notice("removed the old set's %" PRIu64 " further shard%s", output->shards_removed,
               output->shards_removed == 1 ? "" : "s");
    old_files_tell_of_others(output);
    pack_advise(settings, &pack->packed, output->shards_done);
}

static bool run_pack(Pack *pack, Error *error) {
    const Settings *settings = &pack->settings;
    if (!pack_output_plan(&pack->output, settings, error) || !open_with_fields(pack, error) ||
        !pack_check_pipeline(&pack->dataset, error) ||
        !pack_open_order(&pack->dataset, &pack->order, error) ||
        (pack->order && !pack_output_expect(&pack->output, order_length(pack->order), error)))
        return false;
    pack->contents = (PackContents){source_info(pack->dataset.source), &settings->transform.emit};
    Sweep sweep = {make_sample, write_sample, pack, pack->order, settings->order.shuffle};
    if (!sweep_with_progress(&pack->dataset, sweep, &pack->progress, error) ||
        !pack_output_finish(&pack->output, error))
        return false;
    report(pack);
    return true;
}

bool command_pack(const Settings *settings, Error *error) {
    Pack pack = {.settings = *settings};
    pack.settings.transform.layout = LAYOUT_NHWC;
    pack.settings.transform.dtype = SETTING_AUTO;
    pack_keep_to_one_pass(&pack.settings);
    bool ok = run_pack(&pack, error);
    pack_output_close(&pack.output);
    order_close(pack.order);
    dataset_close(&pack.dataset);
    arena_free(&pack.arena);
    return ok;
}
