/* What the work of a sweep can do with its sample. */
#include "engine/sweep.h"

bool sweep_open_image(const SweepItem *item, Error *error) {
    if (!item->sample->pixels.pixels)
        return decoder_open(item->decoder, item->sample->data, (Bytes){0}, error);
    decoder_open_pixels(item->decoder, &item->sample->pixels);
    return true;
}

bool sweep_read_mask(const SweepItem *item, Image *mask, Error *error) {
    return decoder_read_mask(item->mask_decoder, item->read->mask_bytes,
                             decoder_facts(item->decoder), mask, error) ||
           sample_read_blame_mask(item->read, error);
}

typedef struct {
    const PlanInfo *plan;
    Arena *arena;
    Image first;
} Views;

static void *place_view(void *context, int view, int width, int height, Error *error) {
    (void)error;
    Views *views = context;
    Image image = image_alloc(views->arena, width, height, views->plan->views[view].channels);
    if (view == 0)
        views->first = image;
    return image.pixels;
}

bool sweep_transform(const Dataset *dataset, const SweepItem *item, const Box *boxes,
                     size_t box_count, Transformed *result, Error *error) {
    Views views = {.plan = plan_info(dataset->plan), .arena = item->arena};
    PlanInput input = {.decoder = item->decoder,
                       .random = sample_random(dataset->settings->order.seed, 0, item->position),
                       .boxes = boxes,
                       .box_count = box_count,
                       .place_view = place_view,
                       .context = &views};
    PlanOutput output;
    if (!plan_run(dataset->plan, &input, item->arena, &output, error))
        return false;
    *result = (Transformed){views.first, output.boxes, output.box_count};
    return true;
}
