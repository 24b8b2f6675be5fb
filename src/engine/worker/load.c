#include "engine/worker/load.h"

#include <inttypes.h>

typedef struct {
    void *in_slot;
    uint8_t *unfinished; /* not NULL: the plan writes here, and the core finishes into the slot */
    int width, height;
} PlacedView;

typedef struct {
    WorkerContext *context;
    const Slot *slot;
    uint32_t row;
    PlacedView views[LIMIT_VIEWS];
} RowWriter;

/* Room for `count` items of a field that isn't dense. */
static void *place_piece(const RowWriter *writer, const Field *field, Piece piece, Error *error) {
    piece.offset = slot_allocate(writer->slot, piece.count * field->item_size, error);
    slot_pieces(writer->slot, field)[writer->row] = piece;
    return piece.offset ? writer->slot->ring + piece.offset : NULL;
}

static Piece piece_of_size(int width, int height) {
    return (Piece){.count = (uint64_t)width * height, .height = height, .width = width};
}

static void *place_view(void *context, int view, int width, int height, Error *error) {
    RowWriter *writer = context;
    const ViewFields *fields = &writer->slot->layout->views[view];
    const ViewInfo *info = &plan_info(writer->context->shared->dataset.plan)->views[view];
    PlacedView *placed = &writer->views[view];
    *placed = (PlacedView){.width = width, .height = height};
    placed->in_slot = fields->image->kind == FIELD_DENSE
                          ? slot_dense(writer->slot, fields->image, writer->row)
                          : place_piece(writer, fields->image, piece_of_size(width, height), error);
    if (!placed->in_slot || !info->finish_is_left || fields->job_offset)
        return placed->in_slot;
    placed->unfinished =
        arena_alloc(&writer->context->scratch, (size_t)width * height * info->channels);
    return placed->unfinished;
}

/* Erasing alone needs no other row, so it is done while the pixels are in the cache. */
static bool finish_view_alone(const RowWriter *writer, int view, Error *error) {
    const Dataset *dataset = &writer->context->shared->dataset;
    const PlanInfo *plan = plan_info(dataset->plan);
    const PlacedView *placed = &writer->views[view];
    Random random =
        row_finish_random(&writer->slot->rows[writer->row], dataset->settings->order.seed, view);
    CoreRequest request = {.finish = &plan->views[view].finish,
                           .mixing = &plan->mixing,
                           .layout = dataset->settings->transform.layout,
                           .rows = 1,
                           .channels = plan->views[view].channels,
                           .height = placed->height,
                           .width = placed->width,
                           .row_randoms = &random};
    CoreJob *job = arena_alloc(&writer->context->scratch, core_job_size(1));
    core_job_draw(job, &request);
    return worker_context_run_core(writer->context, job, placed->unfinished, placed->in_slot, 0,
                                   error);
}

static void write_dense(const RowWriter *writer, const Field *field, const void *data) {
    if (field)
        memcpy(slot_dense(writer->slot, field, writer->row), data, field->item_size);
}

static bool write_text(const RowWriter *writer, const Field *field, Bytes text, Error *error) {
    return !field ||
           slot_store(writer->slot, text, &slot_pieces(writer->slot, field)[writer->row], error);
}

static bool write_pixels(const RowWriter *writer, const Field *field, const Image *image,
                         Error *error) {
    int row_size = image->width * image->channels;
    uint8_t *out = place_piece(writer, field, piece_of_size(row_size, image->height), error);
    for (int y = 0; out && y < image->height; y++)
        memcpy(out + (size_t)y * row_size, image_row(image, y), row_size);
    return out != NULL;
}

static bool write_boxes(const RowWriter *writer, const PlanOutput *output, Error *error) {
    const SlotLayout *layout = writer->slot->layout;
    Piece piece = {.count = output->box_count};
    float *corners = place_piece(writer, layout->boxes, piece, error);
    int64_t *labels = place_piece(writer, layout->box_labels, piece, error);
    if (!corners || !labels)
        return false;
    for (size_t i = 0; i < output->box_count; i++) {
        const Box *box = &output->boxes[i];
        float numbers[] = {box->x1, box->y1, box->x2, box->y2};
        corners = mempcpy(corners, numbers, sizeof numbers);
        labels[i] = box->label;
    }
    return true;
}

static bool write_views(RowWriter *writer, const DecodedSample *decoded, Error *error) {
    WorkerContext *context = writer->context;
    const Dataset *dataset = &context->shared->dataset;
    const SlotLayout *layout = writer->slot->layout;
    PlanInput input = {
        .decoder = context->decoder,
        .random = row_random(&writer->slot->rows[writer->row], dataset->settings->order.seed),
        .mask = layout->mask ? &decoded->mask : NULL,
        .boxes = decoded->sample.boxes,
        .box_count = decoded->sample.box_count,
        .place_view = place_view,
        .context = writer,
    };
    PlanOutput output;
    meter_enter(&context->meter, STAGE_TRANSFORM);
    uint64_t decoding_before = decoder_busy_time(context->decoder);
    bool ok = plan_run(dataset->plan, &input, &context->scratch, &output, error);
    meter_reassign(&context->meter, STAGE_DECODE,
                   decoder_busy_time(context->decoder) - decoding_before);
    for (int view = 0; ok && view < layout->view_count; view++) {
        const PlacedView *placed = &writer->views[view];
        write_dense(writer, layout->views[view].crop, output.crops[view]);
        write_dense(writer, layout->views[view].size, (int32_t[]){placed->height, placed->width});
        ok = !placed->unfinished || finish_view_alone(writer, view, error);
    }
    return ok && (!layout->mask || write_pixels(writer, layout->mask, &output.mask, error)) &&
           (!layout->boxes || write_boxes(writer, &output, error));
}

static bool write_label(const RowWriter *writer, const Sample *sample, Error *error) {
    const SlotLayout *layout = writer->slot->layout;
    bool is_class = layout->label && layout->label->dtype == DTYPE_I64;
    write_dense(writer, layout->label, is_class ? (const void *)&sample->label : sample->labels);
    if (!is_class || !layout->mixed_label)
        return true;
    int64_t classes = layout->mixed_label->shape[0];
    return (sample->label >= 0 && sample->label < classes) ||
           FAIL(error, ERROR_USAGE,
                "its class is %" PRId64 ", but MixUp and CutMix have num_classes=%" PRId64,
                sample->label, classes);
}

bool load_row(WorkerContext *context, const Slot *slot, uint32_t row, const DecodedSample *decoded,
              Error *error) {
    const SlotLayout *layout = slot->layout;
    const Sample *sample = &decoded->sample;
    RowWriter writer; /* not zeroed: its views are many, and place_view sets them */
    writer.context = context;
    writer.slot = slot;
    writer.row = row;
    write_dense(&writer, layout->array, sample->data.data);
    bool ok = write_label(&writer, sample, error) &&
              (layout->array || write_views(&writer, decoded, error)) &&
              write_text(&writer, layout->key, sample->key, error);
    if (ok && layout->bytes)
        ok = sample->data.size || !sample->pixels.pixels
                 ? write_text(&writer, layout->bytes, sample->data, error)
                 : write_pixels(&writer, layout->bytes, &sample->pixels, error);
    for (int i = 0; ok && i < LIMIT_FIELDS && layout->columns[i]; i++)
        ok = write_text(&writer, layout->columns[i], sample->fields[i], error);
    return ok;
}
