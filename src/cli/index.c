/* stoker index: builds the source's own index, as opening it does, and the seek index beside it. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/report.h"
#include "cli/commands.h"
#include "cli/tasks.h"
#include "codec/fastjpeg/fastjpeg.h"
#include "engine/dataset_open.h"
#include "engine/seek_index.h"
#include "io/file.h"
#include "source/stream.h"

typedef struct {
    Dataset *dataset;
    SeekIndexWriter *writer;
    Progress progress;
    uint64_t entries, unreadable;
    uint64_t data_bytes, seek_bytes;
} Indexing;

static void *start_thread(const Dataset *dataset) {
    return fastjpeg_create(dataset->settings->workers.simd);
}

static void stop_thread(void *decoder) {
    fastjpeg_destroy(decoder);
}

/* The result is the image's size, then its entry. */
static bool make_entry(const TaskItem *item, Buffer *result, Error *error) {
    (void)error;
    uint64_t size = item->stored->data.size;
    buffer_append(result, &size, sizeof size);
    fastjpeg_build_seek_entry(item->state, item->stored->data, result);
    return true;
}

static bool store_entry(void *context, uint64_t position, Bytes result, const Error *fault,
                        Error *error) {
    (void)position;
    Indexing *indexing = context;
    if (fault) {
        indexing->unreadable++;
        return seek_index_add(indexing->writer, (Bytes){0}, error);
    }
    Bytes entry = bytes_after(result, sizeof(uint64_t));
    indexing->data_bytes += load_le64(result.data);
    indexing->entries += entry.size > 0;
    return seek_index_add(indexing->writer, entry, error);
}

static bool write_entries(Indexing *indexing, Error *error) {
    Dataset *dataset = indexing->dataset;
    indexing->writer = seek_index_create(dataset->source, error);
    if (!indexing->writer)
        return false;
    if (task_run_with_progress(
            dataset,
            (Task){make_entry, store_entry, indexing, start_thread, .stop_thread = stop_thread},
            &indexing->progress, error))
        return seek_index_commit(indexing->writer, &indexing->seek_bytes, error);
    seek_index_discard(indexing->writer);
    return false;
}

static bool build_seek_index(Indexing *indexing, Error *error) {
    const Settings *settings = indexing->dataset->settings;
    const SourceInfo *source = source_info(indexing->dataset->source);
    if (source->is_stream)
        return FAIL(error, ERROR_USAGE,
                    "%s: a stream can't be indexed; unpack it, or convert it with stoker pack",
                    stream_source_name(indexing->dataset->source));
    if (source->payload != PAYLOAD_ENCODED)
        return true;
    if (settings->workers.simd >= SIMD_AVX2)
        return write_entries(indexing, error);
    if (!settings->command.quiet)
        notice("no seek index is built: the decoder that uses one needs AVX2");
    return true;
}

/* 0 where there is no such file. */
static uint64_t size_of_file(const char *path) {
    FileFacts facts;
    Error ignored;
    return path && file_facts(path, (Timeout){0}, &facts, &ignored) ? facts.size : 0;
}

static void print_json(const Indexing *indexing, const char *own_path, const char *seek_path) {
    uint64_t own_bytes = size_of_file(own_path);
    Report *report = report_new_object();
    report_add_integer(report, "samples", (int64_t)source_info(indexing->dataset->source)->count);
    report_add_integer(report, "seekable", (int64_t)indexing->entries);
    report_add_integer(report, "unreadable", (int64_t)indexing->unreadable);
    report_add_integer(report, "data_bytes", (int64_t)indexing->data_bytes);
    report_add_text(report, "index", own_bytes ? own_path : NULL);
    report_add_integer(report, "index_bytes", (int64_t)own_bytes);
    report_add_text(report, "seek_index", indexing->seek_bytes ? seek_path : NULL);
    report_add_integer(report, "seek_index_bytes", (int64_t)indexing->seek_bytes);
    report_print(report, REPORT_INDENTED);
}

static void print_text(const Indexing *indexing, const char *own_path, const char *seek_path) {
    uint64_t own_bytes = size_of_file(own_path);
    Buffer text = {0};
    buffer_format(&text, "samples     %" PRIu64 " (%" PRIu64 " in the seek index)\n",
                  source_info(indexing->dataset->source)->count, indexing->entries);
    if (own_bytes > 0)
        buffer_format(&text, "index       %s (%" PRIu64 " bytes)\n", own_path, own_bytes);
    if (indexing->seek_bytes > 0)
        buffer_format(&text, "seek index  %s (%" PRIu64 " bytes, %.1f%% of the images)\n",
                      seek_path, indexing->seek_bytes,
                      100.0 * indexing->seek_bytes / indexing->data_bytes);
    else
        buffer_format(&text, "seek index  none: it serves baseline JPEG files of some size\n");
    print_escaped((const char *)text.data);
    buffer_free(&text);
}

static void print_report(const Indexing *indexing) {
    const Source *source = indexing->dataset->source;
    char *seek_path = seek_index_path(source);
    if (indexing->dataset->settings->command.json)
        print_json(indexing, source_index_path(source), seek_path);
    else
        print_text(indexing, source_index_path(source), seek_path);
    free(seek_path);
    if (indexing->unreadable > 0)
        notice("samples that can't be read: %" PRIu64 "; stoker check lists them",
               indexing->unreadable);
}

bool command_index(const Settings *settings, Error *error) {
    Dataset dataset;
    DatasetUse use = {.is_for_task = true, .leaves_requests_out = true, .indexes_all = true};
    Indexing indexing = {.dataset = &dataset};
    bool ok =
        dataset_open(&dataset, settings, use, error) && build_seek_index(&indexing, error) &&
        (!settings->order.buckets || buckets_assign(&dataset.buckets, &dataset.schema, error));
    if (ok)
        print_report(&indexing);
    dataset_close(&dataset);
    return ok;
}
