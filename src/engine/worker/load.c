#include "engine/worker/load.h"

#include "engine/worker/hosted.h"
#include "engine/worker/write.h"

static bool pass_on(WorkerContext *context, const Slot *slot, uint32_t row, const Datum *data,
                    Error *error) {
    if (!slot->layout->result)
        return write_row(context, slot, row, data, error);
    return hosted_write_row(context, slot, row,
                            dataset_is_hosts(context->shared->dataset) ? NULL : data, error);
}

void load_start(RowLoad *load, WorkerContext *context, const Slot *slot, const Row *row) {
    const SharedState *shared = context->shared;
    load->cached = shared->cache ? sample_cache_find(shared->cache, row->index) : NULL;
    if (load->cached)
        return;
    if (row->index < 0)
        sample_read_start_in_memory(&load->read, context->reader, slot_record(slot, row));
    else
        sample_read_start(&load->read, context->reader, &shared->dataset->schema, row->index);
}

void load_cancel(RowLoad *load, WorkerContext *context) {
    if (!load->cached)
        sample_read_cancel(&load->read, context->reader);
}

/* The decoders then serve any region from what they hold. */
static bool fill_cache(WorkerContext *context, int64_t index, Datum *data, Error *error) {
    SampleCache *cache = context->shared->cache;
    if (!cache || data[IMAGE_FIELD].pixels.pixels ||
        !cache_memory_has_room(context->shared->cache_memory,
                               decoders_whole_size(&context->decoders)))
        return true;
    if (!decoders_read_whole(&context->decoders, data, error))
        return false;
    sample_cache_add(cache, index, data);
    return true;
}

static bool open_pixels(WorkerContext *context, const Slot *slot, uint32_t number, Datum *data,
                        Error *error) {
    Row *row = &slot->rows[number];
    const Decoders *decoders = &context->decoders;
    if (!decoders->items[IMAGE_FIELD])
        return true;
    meter_enter(&context->meter, STAGE_DECODE);
    Bytes seek_entry;
    if (!seek_index_read(context->shared->seek_index, row->index, &context->scratch, &seek_entry,
                         error) ||
        !decoders_open(decoders, data, seek_entry, error))
        return false;
    row->is_rotated = decoder_facts(decoders->items[IMAGE_FIELD])->orientation > 1;
    row->has_loss = decoders_find_loss(decoders, data, &slot->faults[number]);
    return fill_cache(context, row->index, data, error);
}

static bool write_row_with_shortcuts(WorkerContext *context, const Slot *slot, uint32_t row,
                                     const Datum *data, Error *error) {
    ShortcutCache *cache = context->shared->shortcuts;
    const Decoders *decoders = &context->decoders;
    ShortcutVisit visits[SAMPLE_MAX_FIELDS];
    int count = 0;
    for (int i = 0; cache && i < decoders->schema->spec.count; i++) {
        if (decoders->items[i] && !data[i].pixels.pixels)
            visits[count++] = shortcut_cache_lend(cache, slot->rows[row].index, i,
                                                  decoders->items[i], data[i].bytes);
    }
    if (!pass_on(context, slot, row, data, error))
        return false;
    for (int i = 0; i < count; i++)
        shortcut_cache_collect(cache, &visits[i]);
    return true;
}

static bool do_task(WorkerContext *context, const Slot *slot, uint32_t row,
                    const StoredSample *stored, Datum *data, Error *error) {
    const SharedState *shared = context->shared;
    TaskItem item = {shared->dataset,    slot->rows[row].at.position, stored,           data,
                     &context->decoders, context->task_state,         &context->scratch};
    meter_enter(&context->meter, STAGE_DECODE);
    context->task_result.size = 0;
    return shared->task->work(&item, &context->task_result, error) &&
           slot_store(slot, buffer_bytes(&context->task_result),
                      &slot_pieces(slot, slot->layout->result)[row], error);
}

bool load_finish(RowLoad *load, WorkerContext *context, const Slot *slot, uint32_t row,
                 Error *error) {
    if (load->cached)
        return slot->header->is_dropped ||
               (decoders_open(&context->decoders, load->cached, (Bytes){0}, error) &&
                pass_on(context, slot, row, load->cached, error));
    StoredSample stored;
    Datum data[SAMPLE_MAX_FIELDS];
    meter_enter(&context->meter, STAGE_READ);
    if (!sample_read_finish(&load->read, context->reader, &context->shared->dataset->schema,
                            &context->scratch, &stored, data, error))
        return false;
    if (context->shared->task)
        return do_task(context, slot, row, &stored, data, error);
    return slot->header->is_dropped || (open_pixels(context, slot, row, data, error) &&
                                        write_row_with_shortcuts(context, slot, row, data, error));
}
