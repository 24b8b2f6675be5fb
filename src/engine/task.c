#include "engine/task.h"

#include "engine/engine.h"

uint64_t task_length(const Dataset *dataset, const Task *task) {
    const SourceInfo *source = source_info(dataset->source);
    return task->order ? order_length(task->order) : source->is_stream ? 0 : source->count;
}

static bool collect_rows(const Task *task, const Slot *slot, Error *error) {
    const Piece *results = slot_pieces(slot, slot->layout->result);
    for (uint32_t i = 0; i < slot->header->batch.rows; i++) {
        const Error *fault = slot->rows[i].outcome == ROW_FAULTY ? &slot->faults[i] : NULL;
        if (fault && fault->kind != ERROR_DATA) {
            *error = *fault;
            return false;
        }
        Bytes result =
            fault ? (Bytes){0} : (Bytes){slot->ring + results[i].offset, results[i].count};
        if (!task->collect(task->context, slot->rows[i].at.position, result, fault, error))
            return false;
    }
    return true;
}

static bool collect_all(Engine *engine, const Task *task, Error *error) {
    for (engine_request(engine);;) {
        Delivery delivery;
        EngineStatus status = engine_poll(engine, &delivery, error);
        if (status == ENGINE_END || status == ENGINE_FAILED)
            return status == ENGINE_END;
        if (status == ENGINE_PENDING) {
            engine_wait(engine, -1, -1);
            continue;
        }
        Slot slot = engine_slot(engine, delivery.slot);
        if (!collect_rows(task, &slot, error))
            return false;
        engine_release(engine, delivery.slot);
        engine_request(engine);
    }
}

bool task_run(Dataset *dataset, const Task *task, Error *error) {
    Engine *engine = engine_open_task(dataset, task, error);
    bool ok = engine && collect_all(engine, task, error);
    dataset->has_stuck_reader |= !engine_close(engine);
    return ok;
}

typedef struct {
    const TaskItem *item;
    Datum results[SAMPLE_MAX_FIELDS];
} Placing;

static void *place(void *context, PlanResult result, Error *error) {
    (void)error;
    Placing *placing = context;
    const TaskItem *item = placing->item;
    const FieldSpec *field = &dataset_spec(item->dataset)->fields[result.field];
    Datum datum = {0};
    void *memory;
    if (field_is_pixels(field)) {
        const PlanInfo *plan = plan_info(item->dataset->plan);
        datum.pixels = image_alloc_typed(item->arena, result.width, result.height,
                                         plan_channels(plan, result.view, field),
                                         plan_pixel_type(plan, result.view, field));
        memory = datum.pixels.pixels;
    } else {
        datum.bytes.size = result.width * field_item_size(field);
        datum.bytes.data = memory = arena_alloc(item->arena, datum.bytes.size);
    }
    if (result.view == 0)
        placing->results[result.field] = datum;
    return memory;
}

bool task_transform(const TaskItem *item, Error *error) {
    const Dataset *dataset = item->dataset;
    Placing placing = {.item = item};
    PlanInput input = {.data = item->data,
                       .decoders = item->decoders->items,
                       .random = sample_random(dataset->settings->order.seed, 0, item->position),
                       .place = place,
                       .context = &placing};
    PlanOutput output;
    if (!plan_run(dataset->plan, &input, item->arena, &output, error)) {
        decoders_explain(item->decoders, item->data, error);
        return false;
    }
    for (int i = 0; i < dataset_spec(dataset)->count; i++) {
        if (field_is_transformed(&dataset_spec(dataset)->fields[i]))
            item->data[i] = placing.results[i];
    }
    return true;
}
