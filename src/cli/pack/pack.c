/* stoker pack: writes a source as RecordIO or WebDataset files. */
#include <inttypes.h>
#include <stdio.h>

#include "base/report.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/pack/advice.h"
#include "cli/pack/old_files.h"
#include "cli/pack/order.h"
#include "cli/pack/output.h"
#include "cli/pack/sample.h"
#include "cli/tasks.h"
#include "config/fields.h"
#include "engine/dataset_open.h"
#include "io/path.h"
#include "source/archive/webdataset_members.h"
#include "source/container/members.h"

typedef struct {
    const Settings *settings;
    Dataset dataset;
    Order *order;      /* NULL for a stream */
    SourceInfo source; /* without boxes that the transform left out */
    PackContents contents;
    PackOutput output;
    Progress progress;
    ClassRuns packed;
    uint64_t skipped;
} Pack;

/* Whether the field's own member stands for the column. */
static bool replaces_column(const FieldRequest *field, Bytes member, Arena *arena) {
    Bytes name = webdataset_field(bytes_of_text(field->name), arena);
    if (ROLES[field->role].form != FORM_PIXELS || path_stem(member).size == member.size)
        return bytes_equal(member, name);
    return bytes_equal(path_stem(member), name) || bytes_are(member, field->where);
}

/* A list without a header has only numbers for names, and a JSON member is kept whole. */
static bool is_worth_keeping(const SourceSettings *kept, const char *column, Arena *arena) {
    Bytes member = webdataset_field(bytes_of_text(column), arena);
    int64_t number;
    if (!member.size || text_to_integer(member, &number) ||
        bytes_start_with(member, JSON_COLUMN_PREFIX, strlen(JSON_COLUMN_PREFIX)))
        return false;
    for (int i = 0; i < kept->field_count; i++)
        if (replaces_column(&kept->fields[i], member, arena))
            return false;
    return true;
}

static void keep_all_columns(SourceSettings *kept, const SourceInfo *source, Arena *arena) {
    for (size_t i = 0; i < source->column_count; i++) {
        const char *column = arena_text(arena, bytes_of_text(source->columns[i]));
        Error too_many;
        if (is_worth_keeping(kept, column, arena) &&
            !fields_request(kept, "--emit", column, ROLE_CELL, column, arena, &too_many)) {
            notice("only the first %d fields are kept, not '%s'; --emit chooses them", LIMIT_FIELDS,
                   column);
            return;
        }
    }
}

static bool write_sample(void *context, uint64_t position, Bytes result, const Error *fault,
                         Error *error) {
    (void)position;
    Pack *pack = context;
    if (fault)
        return skip_bad_sample(pack->settings, fault, &pack->progress, &pack->skipped, error);
    PackSample sample = pack_sample_view(result, pack->contents.settings->field_count);
    class_runs_add(&pack->packed, sample.label);
    return pack_output_add(&pack->output, &pack->contents, &sample, error);
}

static void print_json(Pack *pack) {
    Report *report = report_new_object();
    report_add_integer(report, "samples", (int64_t)pack->packed.samples);
    report_add_integer(report, "skipped", (int64_t)pack->skipped);
    Report *files = report_add(report, "files", report_new_array());
    for (uint64_t i = 0; i < pack->output.shards_done; i++)
        report_add_text(files, NULL, pack_output_path(&pack->output, i));
    report_print(report, REPORT_ONE_LINE);
}

static void report(Pack *pack, bool is_shuffled) {
    const Settings *settings = pack->settings;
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
    pack_advise(&settings->command, is_shuffled, &pack->packed, output->shards_done);
}

static bool run_pack(Pack *pack, Error *error) {
    const Settings *settings = pack->settings;
    Dataset *dataset = &pack->dataset;
    OrderSettings order = pack_one_pass(settings);
    DatasetUse use = {.is_for_task = true,
                      .wants_keys = true,
                      .wants_details = settings->transform.code != NULL,
                      .add_fields = settings->transform.emit_text ? NULL : keep_all_columns};
    if (!pack_output_plan(&pack->output, settings, error) ||
        !dataset_open(dataset, settings, use, error) || !pack_check_dataset(dataset, error) ||
        !pack_open_order(dataset, &order, &pack->order, error) ||
        (pack->order && !pack_output_expect(&pack->output, order_length(pack->order), error)))
        return false;
    pack->source = *source_info(dataset->source);
    pack->source.has_boxes = dataset->schema.has_boxes;
    pack->contents = (PackContents){&pack->source, &dataset->source_settings};
    Task task = {pack_sample_make, write_sample, pack, .order = pack->order,
                 .shuffles_stream = order.shuffle};
    if (!task_run_with_progress(dataset, task, &pack->progress, error) ||
        !pack_output_finish(&pack->output, error))
        return false;
    report(pack, order.shuffle);
    return true;
}

bool command_pack(const Settings *settings, Error *error) {
    Pack pack = {.settings = settings};
    bool ok = run_pack(&pack, error);
    pack_output_close(&pack.output);
    order_close(pack.order);
    dataset_close(&pack.dataset);
    return ok;
}
