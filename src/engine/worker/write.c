#include "engine/worker/write.h"

#include <inttypes.h>

#include "engine/batch/parcels.h"
#include "engine/worker/partners.h"

/* A photo that the plan writes aside, for the core to finish into the slot. */
typedef struct Unfinished {
    const BatchField *field;
    int width, height;
    uint8_t *pixels;
    void *in_slot;
    struct Unfinished *next;
} Unfinished;

typedef struct {
    WorkerContext *context;
    const Slot *slot;
    uint32_t row;
    Unfinished *unfinished;
} RowWriter;

static const PlanInfo *plan_of(const RowWriter *writer) {
    return plan_info(writer->context->shared->dataset->plan);
}

static bool fits_bucket(const Slot *slot, const BatchField *field, uint64_t width, int height) {
    Size bucket = slot->header->bucket;
    return !field->bucket_pixel_size || (width == (uint64_t)bucket.width * field->scale &&
                                         height == bucket.height * field->scale);
}

/* Room for a row of `width` by `height` pixels or items. */
static void *place_in_slot(const RowWriter *writer, const BatchField *field, uint64_t width,
                           int height, Error *error) {
    if (!fits_bucket(writer->slot, field, width, height)) {
        error_set(error, ERROR_DATA,
                  "the transform made it %" PRIu64
                  "x%d, which is not its bucket's size; put ResizeToBucket after what changes that",
                  width, height);
        return NULL;
    }
    if (field->kind == FIELD_DENSE)
        return slot_dense(writer->slot, field, writer->row);
    Piece piece = {.count = width * height, .height = height, .width = (int32_t)width};
    uint64_t item_size = field->item_size / (field->late_cast ? dtype_size(field->dtype) : 1);
    piece.offset = slot_allocate(writer->slot, piece.count * item_size, error);
    slot_pieces(writer->slot, field)[writer->row] = piece;
    return piece.offset ? writer->slot->ring + piece.offset : NULL;
}

static void write_dense(const RowWriter *writer, const BatchField *field, const void *data) {
    if (field)
        memcpy(slot_dense(writer->slot, field, writer->row), data, field->item_size);
}

static void *place_result(void *context, PlanResult result, Error *error) {
    RowWriter *writer = context;
    const ViewFields *view = &writer->slot->layout->views[result.view];
    const BatchField *field = view->fields[result.field];
    const ViewInfo *info = &plan_of(writer)->views[result.view];
    void *in_slot = place_in_slot(writer, field, result.width, result.height, error);
    if (result.field == IMAGE_FIELD)
        write_dense(writer, view->size, (int32_t[]){result.height, result.width});
    if (!in_slot || !info->finish_is_left || !ROLES[field->role].is_photo || field->job_offset)
        return in_slot;
    Arena *scratch = &writer->context->scratch;
    uint8_t *pixels = image_alloc_typed(scratch, result.width, result.height, info->channels,
                                        info->finish.pixel_type)
                          .pixels;
    Unfinished *photo = arena_alloc(scratch, sizeof *photo);
    *photo = (Unfinished){field, result.width, result.height, pixels, in_slot, writer->unfinished};
    writer->unfinished = photo;
    return pixels;
}

static bool hand_to_device(void *context, PlanResult result, const PendingPhoto *photo) {
    const RowWriter *writer = context;
    const ViewFields *view = &writer->slot->layout->views[result.view];
    if (!fits_bucket(writer->slot, view->fields[IMAGE_FIELD], result.width, result.height) ||
        !parcels_add(writer->slot, writer->row, result.view, photo, &writer->context->scratch))
        return false;
    write_dense(writer, view->size, (int32_t[]){result.height, result.width});
    if (view->fields[IMAGE_FIELD]->kind != FIELD_DENSE)
        slot_pieces(writer->slot, view->fields[IMAGE_FIELD])[writer->row] =
            (Piece){.height = result.height, .width = result.width};
    return true;
}

/* Erasing alone needs no other row, so it is done while the pixels are in the cache. */
static bool finish_alone(const RowWriter *writer, const Unfinished *photo, Error *error) {
    const Settings *settings = writer->context->shared->dataset->settings;
    const ViewInfo *view = &plan_of(writer)->views[photo->field->view];
    Random random = row_finish_random(&writer->slot->rows[writer->row], settings->order.seed,
                                      photo->field->view);
    CoreRequest request = {.finish = &view->finish,
                           .layout = settings->transform.layout,
                           .rows = 1,
                           .channels = view->channels,
                           .height = photo->height,
                           .width = photo->width,
                           .scale = photo->field->scale,
                           .row_randoms = &random};
    CoreJob *job = arena_alloc(&writer->context->scratch, core_job_size(1));
    core_job_draw(job, &request);
    return worker_context_run_core(writer->context, job, photo->pixels, photo->in_slot, 0, error);
}

static uint64_t decoding_time(const WorkerContext *context) {
    return decoders_busy_time(&context->decoders) + partners_busy_time(context->partners);
}

static bool write_views(RowWriter *writer, const Datum *data, Error *error) {
    WorkerContext *context = writer->context;
    const Dataset *dataset = context->shared->dataset;
    const SlotLayout *layout = writer->slot->layout;
    PlanInput input = {
        .data = data,
        .decoders = context->decoders.items,
        .random = row_random(&writer->slot->rows[writer->row], dataset->settings->order.seed),
        .place = place_result,
        .context = writer,
        .uncast_views = layout->uncast_views,
        .bucket = writer->slot->header->bucket,
        .partners = partners_source(context->partners),
    };
    if (layout->tickets) {
        memset(parcels_tickets(writer->slot, writer->row), 0, layout->tickets->item_size);
        input.hand_over = hand_to_device;
    }
    PlanOutput output;
    const ImageFacts *image = decoder_facts(input.decoders[IMAGE_FIELD]);
    if (!buckets_check_size(&dataset->buckets, &dataset->schema,
                            writer->slot->rows[writer->row].index, image, error))
        return false;
    write_dense(writer, layout->original_size, (int32_t[]){image->height, image->width});
    meter_enter(&context->meter, STAGE_TRANSFORM);
    uint64_t decoding_before = decoding_time(context);
    bool ok = plan_run(dataset->plan, &input, &context->scratch, &output, error);
    meter_reassign(&context->meter, STAGE_DECODE, decoding_time(context) - decoding_before);
    if (!ok)
        decoders_explain(&context->decoders, data, error);
    for (int view = 0; ok && view < layout->view_count; view++) {
        write_dense(writer, layout->views[view].crop, output.crops[view]);
        write_dense(writer, layout->views[view].offset, output.offsets[view]);
        write_dense(writer, layout->views[view].to_original, output.to_originals[view]);
    }
    for (const Unfinished *photo = writer->unfinished; ok && photo; photo = photo->next)
        ok = finish_alone(writer, photo, error);
    return ok;
}

static bool write_value(const RowWriter *writer, const BatchField *field, Bytes value,
                        Error *error) {
    size_t size = field->kind == FIELD_DENSE ? field->item_size : value.size;
    void *out = place_in_slot(writer, field, size ? size / field->item_size : 0, 1, error);
    if (out && size)
        memcpy(out, value.data, size);
    return out != NULL;
}

static bool check_class_can_be_mixed(const RowWriter *writer, Error *error) {
    const SlotLayout *layout = writer->slot->layout;
    if (!layout->mixed_label || layout->unmixed_label->dtype != DTYPE_I64)
        return true;
    int64_t label = *(const int64_t *)slot_dense(writer->slot, layout->unmixed_label, writer->row);
    int64_t classes = layout->mixed_label->shape[0];
    return (label >= 0 && label < classes) ||
           FAIL(error, ERROR_USAGE,
                "its class is %" PRId64 ", but MixUp and CutMix have num_classes=%" PRId64, label,
                classes);
}

bool write_row(WorkerContext *context, const Slot *slot, uint32_t row, const Datum *data,
               Error *error) {
    const SampleSpec *spec = dataset_spec(context->shared->dataset);
    RowWriter writer = {context, slot, row, NULL};
    for (int i = 0; i < spec->count; i++) {
        if (!field_is_transformed(&spec->fields[i]) &&
            !write_value(&writer, slot->layout->views[0].fields[i], data[i].bytes, error))
            return false;
    }
    return check_class_can_be_mixed(&writer, error) &&
           (!slot->layout->view_count || write_views(&writer, data, error));
}
