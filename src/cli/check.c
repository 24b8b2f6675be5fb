/* stoker check: decodes every field whole, and lists the samples that are bad. */
#include <inttypes.h>
#include <stdio.h>

#include "base/report.h"
#include "cli/check/label_advice.h"
#include "cli/check/object_flaws.h"
#include "cli/check/path_advice.h"
#include "cli/commands.h"
#include "cli/tasks.h"
#include "engine/dataset_open.h"
#include "sample/read.h"
#include "source/stream.h"

enum { MOST_NAMED = 100 };

/* What a worker learns of a sample that is not bad. The text of a warning follows it. */
typedef struct {
    bool is_rotated, has_loss;
    ObjectFlaws objects;
} SampleFlaws;

typedef struct {
    uint64_t count;
    Report *entries; /* an array in the report */
} ReportList;

typedef struct {
    const Dataset *dataset;
    Order *order; /* NULL for all samples */
    Progress progress;
    Arena names;
    Report *report;
    uint64_t samples, rotated, lossy;
    ObjectCheck objects;
    ReportList bad, doubtful, passed_over, lone_labels;
    const char *advice_if_all_fail;
} Check;

/* Damage that decoding went past. */
static bool find_damage(const TaskItem *item, Error *warning) {
    const SampleSpec *spec = dataset_spec(item->dataset);
    for (int i = 0; i < spec->count; i++) {
        const char *damage =
            item->decoders->items[i] ? decoder_warning(item->decoders->items[i]) : NULL;
        if (!damage)
            continue;
        error_set(warning, ERROR_DATA, "%s", damage);
        if (i != IMAGE_FIELD)
            sample_blame_field(&spec->fields[i], item->data[i].path, warning);
        return true;
    }
    return false;
}

static bool check_sample(const TaskItem *item, Buffer *result, Error *error) {
    if (!decoders_open(item->decoders, item->data, (Bytes){0}, error) ||
        !decoders_read_whole(item->decoders, item->data, error))
        return false;
    const Decoder *image = item->decoders->items[IMAGE_FIELD];
    Error warning;
    SampleFlaws findings = {image && decoder_facts(image)->orientation != 1,
                            decoders_find_loss(item->decoders, item->data, &warning),
                            object_flaws_find(item)};
    buffer_append(result, &findings, sizeof findings);
    if (findings.has_loss || find_damage(item, &warning))
        buffer_format(result, "%s", warning.message);
    return true;
}

/* A stream's samples are only counted, and can't be named afterwards. */
static const char *name_sample(Check *check, uint64_t index) {
    const Source *source = check->dataset->source;
    arena_reset(&check->names);
    return source_info(source)->is_stream
               ? arena_format(&check->names, "sample %" PRIu64 " of the stream", index)
               : source_name(source, index, &check->names);
}

static void list_sample(Check *check, ReportList *listing, uint64_t index, const char *message) {
    if (check->dataset->settings->command.json) {
        Report *entry = report_new_object();
        report_add_integer(entry, "index", (int64_t)index);
        report_add_text(entry, "name", name_sample(check, index));
        report_add_text(entry, "message", message);
        report_add_row(listing->entries, entry);
    } else {
        progress_clear(&check->progress);
        if (listing == &check->bad)
            puts(message);
        else
            notice("doubtful: %s", message);
        fflush(stdout);
    }
    listing->count++;
}

static bool collect_sample(void *context, uint64_t position, Bytes result, const Error *fault,
                           Error *error) {
    (void)error;
    Check *check = context;
    uint64_t index = check->order ? (uint64_t)order_index(check->order, 0, position) : position;
    check->samples++;
    if (fault) {
        check->advice_if_all_fail = sample_advice_if_all_fail(fault);
        list_sample(check, &check->bad, index, fault->message);
        return true;
    }
    SampleFlaws findings;
    memcpy(&findings, result.data, sizeof findings);
    check->rotated += findings.is_rotated;
    check->lossy += findings.has_loss;
    if (object_check_add(&check->objects, &findings.objects)) {
        progress_clear(&check->progress);
        object_check_list(&check->objects, &findings.objects, index, name_sample(check, index));
    }
    Bytes warning = bytes_after(result, sizeof findings);
    if (warning.size) {
        Error line; /* for its escaping of names */
        error_set(&line, ERROR_DATA, "%s: %.*s", name_sample(check, index), BYTES_ARG(warning));
        list_sample(check, &check->doubtful, index, line.message);
    }
    return true;
}

/* They are not bad, so they stay off the list on standard output. */
static void list_files(Check *check, void (*list)(const Source *source, Buffer *paths),
                       const char *what, ReportList *listing) {
    const Settings *settings = check->dataset->settings;
    Buffer paths = {0};
    list(check->dataset->source, &paths);
    for (size_t at = 0; at < paths.size; listing->count++) {
        const char *path = (const char *)paths.data + at;
        at += strlen(path) + 1;
        if (settings->command.json) {
            report_add_text(listing->entries, NULL, path);
        } else if (listing->count < MOST_NAMED) {
            notice("%s: %s", what, path);
        } else if (listing->count == MOST_NAMED) {
            notice("%s more; --json lists them all", what);
        }
    }
    buffer_free(&paths);
}

/* A member that is set again keeps its place, so the counts come first. */
static void add_counts(const Check *check) {
    report_add_integer(check->report, "samples", (int64_t)check->samples);
    report_add_integer(check->report, "rotated", (int64_t)check->rotated);
}

static void start_report(Check *check) {
    check->report = report_new_object();
    add_counts(check);
    check->bad.entries = report_add(check->report, "bad", report_new_array());
    check->doubtful.entries = report_add(check->report, "doubtful", report_new_array());
    check->passed_over.entries = report_add(check->report, "passed_over", report_new_array());
}

static void start_lists(Check *check) {
    list_files(check, source_list_passed_over, "passed over", &check->passed_over);
    if (!check->dataset->schema.has_boxes)
        return;
    object_check_start(&check->objects, check->dataset, check->report);
    check->lone_labels.entries =
        report_add(check->report, "labels_without_images", report_new_array());
    list_files(check, source_list_lone_labels, "without an image", &check->lone_labels);
}

static void add_left_out(Report *report, const char *left_out) {
    Error line; /* for its removal of a URL's secrets */
    error_set(&line, ERROR_DATA, "%s", left_out);
    report_add_text(report, "left_out", line.message);
}

static bool give_verdict(Check *check, Error *error) {
    const Source *source = check->dataset->source;
    const char *left_out =
        source_info(source)->is_stream ? stream_left_out(source) : source_info(source)->left_out;
    const Settings *settings = check->dataset->settings;
    bool has_flaws = object_check_finish(&check->objects) || check->lone_labels.count;
    if (settings->command.json) {
        add_counts(check);
        if (left_out)
            add_left_out(check->report, left_out);
        report_print(check->report, REPORT_INDENTED);
        check->report = NULL;
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        return FAIL(error, ERROR_SYSTEM, "standard output: can't write the report");
    if (check->rotated && settings->transform.exif == SETTING_AUTO && !settings->command.quiet)
        notice("images with an EXIF rotation: %" PRIu64 "; --exif apply turns them upright",
               check->rotated);
    if (check->bad.count == check->samples && check->samples > 1)
        return FAIL(error, ERROR_DATA, "%" PRIu64 " of %" PRIu64 " samples are bad; %s",
                    check->bad.count, check->samples, check->advice_if_all_fail);
    if (check->bad.count)
        return FAIL(error, ERROR_DATA,
                    "%" PRIu64 " of %" PRIu64
                    " samples %s bad; repair or remove what is listed, or "
                    "run with --on-error skip",
                    check->bad.count, check->samples, check->bad.count == 1 ? "is" : "are");
    if (check->lossy)
        notice("checked %" PRIu64 " sample%s: all can be read, but %" PRIu64
               " only with a loss of depth or bands",
               check->samples, check->samples == 1 ? "" : "s", check->lossy);
    else if (!settings->command.json && !settings->command.quiet)
        notice("checked %" PRIu64 " sample%s: %s", check->samples, check->samples == 1 ? "" : "s",
               left_out    ? "all can be read, but other data is left out, as said above"
               : has_flaws ? "all can be read, but some labels are doubtful, as said above"
                           : "none is bad");
    return true;
}

bool command_check(const Settings *settings, Error *error) {
    Dataset dataset;
    Check check = {.dataset = &dataset};
    start_report(&check);
    bool ok = dataset_open(&dataset, settings, (DatasetUse){.is_for_task = true}, error) &&
              open_chosen_part(&dataset, "check", &check.order, error);
    if (ok)
        start_lists(&check);
    if (ok && !settings->command.quiet) {
        advise_on_paths(dataset.source, &settings->source);
        advise_on_labels(source_info(dataset.source));
    }
    ok = ok &&
         task_run_with_progress(&dataset,
                                (Task){check_sample, collect_sample, &check, .order = check.order},
                                &check.progress, error) &&
         give_verdict(&check, error);
    report_free(check.report);
    arena_free(&check.names);
    order_close(check.order);
    dataset_close(&dataset);
    return ok;
}
