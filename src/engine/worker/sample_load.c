#include "engine/worker/sample_load.h"

void sample_load_start(SampleLoad *load, WorkerContext *context, int64_t index, Bytes record) {
    const SharedState *shared = context->shared;
    load->index = index;
    load->cached = shared->cache ? sample_cache_find(shared->cache, index) : NULL;
    if (load->cached)
        return;
    if (index < 0)
        sample_read_start_in_memory(&load->read, context->reader, record);
    else
        sample_read_start(&load->read, context->reader, &shared->dataset->schema, index);
}

bool sample_load_finish(SampleLoad *load, WorkerContext *context, LoadedSample *sample,
                        Error *error) {
    sample->data = load->cached ?: sample->own;
    sample->visit_count = 0;
    if (load->cached)
        return true;
    return sample_read_finish(&load->read, context->reader, &context->shared->dataset->schema,
                              &context->scratch, &sample->stored, sample->own, error);
}

void sample_load_cancel(SampleLoad *load, WorkerContext *context) {
    if (!load->cached)
        sample_read_cancel(&load->read, context->reader);
}

/* The decoders then serve any region from what they hold. */
static bool fill_cache(const SharedState *shared, const Decoders *decoders, int64_t index,
                       Datum *data, Error *error) {
    if (!shared->cache || data[IMAGE_FIELD].pixels.pixels ||
        !cache_memory_has_room(shared->cache_memory, decoders_whole_size(decoders)))
        return true;
    if (!decoders_read_whole(decoders, data, error))
        return false;
    sample_cache_add(shared->cache, index, data);
    return true;
}

bool sample_load_open(const SampleLoad *load, WorkerContext *context, const Decoders *decoders,
                      LoadedSample *sample, Error *error) {
    const SharedState *shared = context->shared;
    if (load->cached)
        return decoders_open(decoders, load->cached, (Bytes){0}, error);
    if (!decoders->items[IMAGE_FIELD])
        return true;
    Datum *data = sample->own;
    Bytes seek_entry;
    if (!seek_index_read(shared->seek_index, load->index, &context->scratch, &seek_entry, error) ||
        !decoders_open(decoders, data, seek_entry, error) ||
        !fill_cache(shared, decoders, load->index, data, error))
        return false;
    for (int i = 0; shared->shortcuts && i < decoders->schema->spec.count; i++) {
        if (decoders->items[i] && !data[i].pixels.pixels)
            sample->visits[sample->visit_count++] = shortcut_cache_lend(
                shared->shortcuts, load->index, i, decoders->items[i], data[i].bytes);
    }
    return true;
}

void sample_load_keep_shortcuts(const LoadedSample *sample, const WorkerContext *context) {
    for (int i = 0; i < sample->visit_count; i++)
        shortcut_cache_collect(context->shared->shortcuts, &sample->visits[i]);
}
