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

void load_start(RowLoad *load, WorkerContext *context, const Slot *slot, uint32_t row,
                int partners) {
    sample_load_start(&load->sample, context, slot->rows[row].index,
                      slot_record(slot, &slot->rows[row]));
    partner_loads_start(&load->partners, context, slot, row, partners);
}

void load_cancel(RowLoad *load, WorkerContext *context) {
    sample_load_cancel(&load->sample, context);
    partner_loads_cancel(&load->partners, context);
}

void load_free(RowLoad *load) {
    sample_read_free(&load->sample.read);
    partner_loads_free(&load->partners);
}

static void note_facts(const Decoders *decoders, const Slot *slot, uint32_t number,
                       const Datum *data) {
    Row *row = &slot->rows[number];
    row->is_rotated = decoder_facts(decoders->items[IMAGE_FIELD])->orientation > 1;
    row->has_loss = decoders_find_loss(decoders, data, &slot->faults[number]);
}

static bool open_and_write(RowLoad *load, WorkerContext *context, const Slot *slot, uint32_t row,
                           LoadedSample *sample, Error *error) {
    bool opens_files = !load->sample.cached && context->decoders.items[IMAGE_FIELD];
    if (opens_files)
        meter_enter(&context->meter, STAGE_DECODE);
    if (!sample_load_open(&load->sample, context, &context->decoders, sample, error))
        return false;
    if (opens_files)
        note_facts(&context->decoders, slot, row, sample->data);
    if (context->partners)
        partners_begin(context->partners, &load->partners, slot, row);
    bool is_written = pass_on(context, slot, row, sample->data, error);
    if (is_written)
        sample_load_keep_shortcuts(sample, context);
    if (context->partners)
        partners_end(context->partners, sample->data, is_written, error);
    return is_written;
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
    LoadedSample sample;
    if (!load->sample.cached)
        meter_enter(&context->meter, STAGE_READ);
    bool ok = sample_load_finish(&load->sample, context, &sample, error);
    if (ok && context->shared->task)
        ok = do_task(context, slot, row, &sample.stored, sample.own, error);
    else if (ok && !slot->header->is_dropped)
        ok = open_and_write(load, context, slot, row, &sample, error);
    partner_loads_cancel(&load->partners, context);
    return ok;
}
