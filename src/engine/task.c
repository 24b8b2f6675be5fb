#include "engine/task.h"

uint64_t task_length(const Dataset *dataset, const Task *task) {
    const SourceInfo *source = source_info(dataset->source);
    return task->order ? order_length(task->order) : source->is_stream ? 0 : source->count;
}

typedef struct {
    const TaskItem *item;
    Datum results[SAMPLE_MAX_FIELDS];
} TaskResults;

static void *place(void *context, PlanResult result, Error *error) {
    (void)error;
    TaskResults *placing = context;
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
    TaskResults placing = {.item = item};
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
