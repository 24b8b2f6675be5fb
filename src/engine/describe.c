#include "engine/describe.h"

#include <inttypes.h>

#include "base/report.h"
#include "config/value.h"
#include "engine/batch/parcels.h"
#include "engine/shared_state.h"

void describe_string_roles(const Dataset *dataset, Buffer *text) {
    const SampleSpec *spec = dataset_spec(dataset);
    for (const FieldSpec *field = spec->fields; field < spec->fields + spec->count; field++) {
        const RoleTraits *role = field_traits(field);
        if (role->form == FORM_STRING && role->name)
            buffer_format(text, "%s%s=%s", text->size ? "," : "", field->name, role->name);
    }
}

/* A negative one is not known. */
static void add_number(Report *report, const char *key, int64_t value) {
    if (value < 0)
        report_add(report, key, NULL);
    else
        report_add_integer(report, key, value);
}

static void add_names(Report *report, const char *key, const char *const *names, size_t count) {
    Report *array = report_add(report, key, names ? report_new_array() : NULL);
    for (size_t i = 0; names && i < count; i++)
        report_add_text(array, NULL, names[i]);
}

static void add_list(Report *report, const ListDescription *list) {
    report_add_text(report, "encoding", list->encoding);
    report_add_text(report, "delimiter", list->delimiter);
    if (list->encoding)
        report_add_flag(report, "header", list->header);
    else
        report_add(report, "header", NULL);
    report_add_text(report, "path", list->path);
    report_add_text(report, "label", list->label);
}

static void add_field(Report *fields, const BatchField *field, bool is_listed) {
    Report *report = report_add(fields, field->name, report_new_object());
    report_add_text(report, "role", ROLES[field->role].name);
    report_add_text(report, "dtype", dtype_name(field->delivered));
    report_add_flag(report, "ragged", batch_field_is_ragged(field) || is_listed);
    Report *shape = report_add(report, "shape", report_new_array());
    for (int axis = 0; axis < field->rank; axis++)
        add_number(shape, NULL,
                   field->shape[axis] || !batch_field_varies(field) ? field->shape[axis] : -1);
}

/* The first field that code which moves only photos would leave behind, or NULL. */
static const char *find_follower(const SampleSpec *spec) {
    for (int i = 0; i < spec->count; i++) {
        if (field_only_follows_geometry(&spec->fields[i]))
            return spec->fields[i].name;
    }
    return NULL;
}

void describe_run(const Dataset *dataset, const SlotLayout *layout, const Feed *feed,
                  Buffer *json) {
    const Settings *settings = dataset->settings;
    const SourceInfo *source = source_info(dataset->source);
    Arena arena = {0};
    Report *report = report_new_object();
    report_add_text(report, "format", source->format);
    add_number(report, "samples", source->is_stream ? -1 : (int64_t)source->count);
    if (source->content_hash)
        report_add_text(report, "content_hash",
                        arena_format(&arena, "%016" PRIx64, source->content_hash));
    add_number(report, "class_count", (int64_t)source->class_count);
    add_names(report, "classes", source->class_names, source->class_count);
    add_names(report, "columns", source->columns, source->column_count);
    const char *details[DETAIL_COUNT];
    size_t detail_count = object_facts_list(source->objects, details);
    add_names(report, "objects", source->has_boxes ? details : NULL, detail_count);
    report_add_text(report, "follows_geometry", find_follower(dataset_spec(dataset)));
    add_list(report, &source->list);
    add_number(report, "batch_size", layout->rows);
    add_number(report, "batches", feed_epoch_batches(feed, 0));
    add_number(report, "start_epoch", (int64_t)feed_next_epoch(feed));
    add_number(report, "epoch_size", feed_epoch_size(feed));
    report_add(report, "buckets", buckets_report(&dataset->buckets));
    report_add_text(report, "last_batch",
                    option_show(option_find(bytes_of_text("last-batch")), settings, &arena));
    add_number(report, "rank", settings->order.rank);
    add_number(report, "world_size", settings->order.world_size);
    add_number(report, "default_gpu", settings_default_gpu(settings));
    add_number(report, "workers", settings->workers.count);
    add_number(report, "prefetch", shared_state_prefetch(dataset, layout));
    report_add_text(report, "transform", settings->transform.code);
    report_add_text(report, "decoder", layout->tickets ? "cuda" : "cpu");
    add_number(report, "decoder_gpu_memory", (int64_t)parcels_device_memory(layout));
    Report *fields = report_add(report, "fields", report_new_object());
    for (int i = 0; i < layout->field_count; i++) {
        BatchField field = layout->fields[i];
        if (!*field.name)
            continue;
        add_field(fields, &field,
                  field.kind == FIELD_SIZED && settings->transform.batchify == BATCHIFY_LIST);
    }
    report_write(report, REPORT_ONE_LINE, json);
    arena_free(&arena);
}
