/* stoker info: the data set, and the batches that a run would make. */
#include <inttypes.h>
#include <stdio.h>

#include "base/json_text.h"
#include "cli/commands.h"
#include "client/device/device.h"
#include "engine/batch/parcels.h"
#include "engine/dataset_open.h"
#include "engine/describe.h"

enum { MOST_NAMES_SHOWN = 8 };

static void print_names(const char *const *names, size_t count) {
    Buffer text = {0};
    json_append_strings(&text, names, MIN(count, MOST_NAMES_SHOWN), ", ");
    printf("%.*s%s\n", BYTES_ARG(buffer_bytes(&text)), count > MOST_NAMES_SHOWN ? ", ..." : "");
    buffer_free(&text);
}

static void print_samples(const Settings *settings, const SourceInfo *source, int64_t epoch_size) {
    if (source->is_stream)
        printf("samples   unknown: it is a stream, since %s", source->stream_cause);
    else
        printf("samples   %" PRIu64, source->count);
    if (source->has_repeats || settings->order.sampler || settings->order.batch_sampler ||
        settings->order.weights || settings->order.epoch_size != SETTING_AUTO)
        printf("%s %" PRId64 " an epoch", source->is_stream ? ";" : " in the source,", epoch_size);
    printf("\n");
}

static void print_text(const char *title, const char *text) {
    printf("%-9s %s", title, text ? "" : "none");
    print_names(&text, text != NULL);
}

static void print_list(const ListDescription *list) {
    printf("encoding  %s\n", list->encoding);
    if (list->delimiter && strchr("\t ", *list->delimiter))
        printf("delimiter %s\n", *list->delimiter == ' ' ? "space" : "tab");
    else
        print_text("delimiter", list->delimiter);
    printf("header    %s\n", list->header ? "yes" : "no");
    print_text("path", list->path);
    print_text("label", list->label);
}

static void print_source(const Dataset *dataset, const Feed *feed) {
    const SourceInfo *source = source_info(dataset->source);
    printf("format    %s\n", source->format);
    print_samples(dataset->settings, source, feed_epoch_size(feed));
    if (source->class_count) {
        printf("classes   %zu%s", source->class_count, source->class_names ? ": " : "");
        print_names(source->class_names, source->class_names ? source->class_count : 0);
    }
    const char *details[DETAIL_COUNT];
    size_t detail_count = object_facts_list(source->objects, details);
    if (detail_count) {
        printf("objects   have ");
        print_names(details, detail_count);
    }
    if (source->column_count) {
        printf("columns   ");
        print_names(source->columns, source->column_count);
    }
    if (source->list.encoding)
        print_list(&source->list);
}

static void print_fields(const SlotLayout *layout) {
    for (int i = 0; i < layout->field_count; i++) {
        BatchField field = layout->fields[i];
        if (!*field.name)
            continue;
        printf("%-9s %-12s %-4s [%u%s", i ? "" : "fields", field.name, dtype_name(field.delivered),
               layout->rows, batch_field_is_ragged(&field) ? ", ?" : "");
        for (int axis = 0; axis < field.rank; axis++) {
            if (field.shape[axis])
                printf(", %" PRId64, field.shape[axis]);
            else
                printf(", ?");
        }
        printf("]\n");
    }
}

static void print_buckets(const Buckets *buckets) {
    Buffer text = {0};
    buckets_describe(buckets, &text);
    if (text.size)
        fputs((const char *)text.data, stdout);
    buffer_free(&text);
}

static void print_report(const Dataset *dataset, const SlotLayout *layout, const Feed *feed) {
    if (dataset->settings->command.json) {
        Buffer json = {0};
        describe_run(dataset, layout, feed, &json);
        puts((const char *)json.data);
        buffer_free(&json);
        return;
    }
    print_source(dataset, feed);
    if (feed_epoch_batches(feed, 0) >= 0)
        printf("batches   %" PRId64 " an epoch\n", feed_epoch_batches(feed, 0));
    print_buckets(&dataset->buckets);
    if (layout->tickets)
        printf("decoder   cuda, in at most %" PRIu64 " MiB of GPU memory beside the batches\n",
               DIVIDE_UP(parcels_device_memory(layout), 1 << 20));
    print_fields(layout);
}

/* A GPU that is asked for by name is taken on trust, so a run can be planned on another machine. */
static bool decodes_on_device(const Dataset *dataset) {
    const Settings *settings = dataset->settings;
    Error absence;
    if (settings->transform.decoder != DECODER_CUDA ||
        (strcmp(settings->workers.device, "auto") == 0 && device_count(false, &absence) == 0))
        return false;
    parcels_tell_of_obstacle(dataset);
    return parcels_are_made(dataset);
}

bool command_info(const Settings *settings, Error *error) {
    Dataset dataset;
    SlotLayout layout;
    Feed *feed = dataset_open(&dataset, settings, (DatasetUse){0}, error)
                     ? feed_open(&dataset, false, error)
                     : NULL;
    bool ok = feed && layout_plan(&layout, &dataset, feed_most_rows(feed),
                                  decodes_on_device(&dataset), error);
    if (ok)
        print_report(&dataset, &layout, feed);
    feed_close(feed);
    dataset_close(&dataset);
    return ok;
}
