#include "engine/describe.h"

#include <inttypes.h>

#include "base/json_text.h"
#include "config/value.h"
#include "engine/shared_state.h"

void describe_string_roles(const Dataset *dataset, Buffer *text) {
    const SampleSpec *spec = dataset_spec(dataset);
    for (const FieldSpec *field = spec->fields; field < spec->fields + spec->count; field++) {
        const RoleTraits *role = field_traits(field);
        if (role->form == FORM_STRING && role->name)
            buffer_format(text, "%s%s=%s", text->size ? "," : "", field->name, role->name);
    }
}

static void add_number(Buffer *json, const char *name, int64_t value) {
    if (value < 0)
        buffer_format(json, ", \"%s\": null", name);
    else
        buffer_format(json, ", \"%s\": %" PRId64, name, value);
}

static void add_names(Buffer *json, const char *name, const char *const *names, size_t count) {
    if (!names) {
        buffer_format(json, ", \"%s\": null", name);
        return;
    }
    buffer_format(json, ", \"%s\": [", name);
    json_append_strings(json, names, count, ", ");
    buffer_format(json, "]");
}

static void add_text(Buffer *json, const char *name, const char *text) {
    buffer_format(json, ", \"%s\": %s", name, text ? "" : "null");
    if (text)
        json_append_string(json, bytes_of_text(text));
}

static void add_list(Buffer *json, const ListDescription *list) {
    add_text(json, "encoding", list->encoding);
    add_text(json, "delimiter", list->delimiter);
    buffer_format(json, ", \"header\": %s",
                  !list->encoding ? "null"
                  : list->header  ? "true"
                                  : "false");
    add_text(json, "path", list->path);
    add_text(json, "label", list->label);
}

static void add_field(Buffer *json, const BatchField *field, bool is_listed) {
    json_append_string(json, bytes_of_text(field->name));
    const char *role = ROLES[field->role].name;
    buffer_format(json, role ? ": {\"role\": \"%s\"" : ": {\"role\": %s", role ?: "null");
    buffer_format(json, ", \"dtype\": \"%s\", \"ragged\": %s, \"shape\": [",
                  dtype_name(field->delivered),
                  field->kind == FIELD_RAGGED || is_listed ? "true" : "false");
    for (int axis = 0; axis < field->rank; axis++) {
        buffer_format(json, "%s", axis ? ", " : "");
        if (field->shape[axis] || field->kind != FIELD_SIZED)
            buffer_format(json, "%" PRId64, field->shape[axis]);
        else
            buffer_format(json, "null");
    }
    buffer_format(json, "]}");
}

void describe_run(const Dataset *dataset, const SlotLayout *layout, const Feed *feed,
                  Buffer *json) {
    const Settings *settings = dataset->settings;
    const SourceInfo *source = source_info(dataset->source);
    Arena arena = {0};
    buffer_format(json, "{\"format\": \"%s\"", source->format);
    add_number(json, "samples", source->is_stream ? -1 : (int64_t)source->count);
    if (source->content_hash)
        buffer_format(json, ", \"content_hash\": \"%016" PRIx64 "\"", source->content_hash);
    add_number(json, "class_count", (int64_t)source->class_count);
    add_names(json, "classes", source->class_names, source->class_count);
    add_names(json, "columns", source->columns, source->column_count);
    add_list(json, &source->list);
    add_number(json, "batch_size", layout->rows);
    add_number(json, "batches", feed_epoch_batches(feed, 0));
    add_number(json, "start_epoch", (int64_t)feed_next_epoch(feed));
    add_number(json, "epoch_size", feed_epoch_size(feed));
    buffer_format(json, ", \"last_batch\": \"%s\"",
                  option_show(option_find(bytes_of_text("last-batch")), settings, &arena));
    add_number(json, "rank", settings->order.rank);
    add_number(json, "world_size", settings->order.world_size);
    add_number(json, "default_gpu", settings_default_gpu(settings));
    add_number(json, "workers", settings->workers.count);
    add_number(json, "prefetch", shared_state_prefetch(dataset, layout));
    buffer_format(json, ", \"fields\": {");
    for (int i = 0; i < layout->field_count; i++) {
        BatchField field = layout->fields[i];
        if (!*field.name)
            continue;
        buffer_format(json, "%s", i ? ", " : "");
        add_field(json, &field,
                  field.kind == FIELD_SIZED && settings->transform.batchify == BATCHIFY_LIST);
    }
    buffer_format(json, "}}");
    arena_free(&arena);
}
