#include "engine/batch/assemble.h"

#include "core/core.h"
#include "engine/batch/parcels.h"
#include "kernel/masks.h"

typedef struct {
    const Slot *slot;
    const Dataset *dataset;
    Batch *batch;
    Arena *scratch;
    uint64_t to_gather;
} Assembly;

static void move_row(const Slot *slot, uint32_t from, uint32_t to) {
    const SlotLayout *layout = slot->layout;
    slot->rows[to] = slot->rows[from];
    if (slot->rows[from].has_loss)
        slot->faults[to] = slot->faults[from];
    for (const BatchField *field = layout->fields; field < layout_end(layout); field++) {
        if (field->kind == FIELD_DENSE)
            memcpy(slot_dense(slot, field, to), slot_dense(slot, field, from),
                   slot_row_size(slot, field));
        else
            slot_pieces(slot, field)[to] = slot_pieces(slot, field)[from];
    }
}

void assemble_without_faulty_rows(const Slot *slot) {
    Batch *batch = &slot->header->batch;
    uint32_t kept = 0;
    for (uint32_t row = 0; row < batch->rows; row++) {
        if (slot->rows[row].outcome == ROW_FAULTY)
            continue;
        if (kept != row)
            move_row(slot, row, kept);
        kept++;
    }
    batch->rows = kept;
}

/* A tensor of `count` things of `rank` axes each, without its place yet. */
static BatchTensor *add_tensor(Assembly *assembly, const BatchField *field, const char *suffix,
                               DType dtype, int64_t count, int rank, const int64_t *shape) {
    BatchTensor *tensor = &assembly->batch->tensors[assembly->batch->tensor_count++];
    *tensor = (BatchTensor){
        .dtype = dtype, .rank = rank + 1, .shape = {count}, .size = count * dtype_size(dtype)};
    stpcpy(stpcpy(tensor->name, field->name), suffix);
    for (int axis = 0; axis < rank; axis++) {
        tensor->shape[axis + 1] = shape[axis];
        tensor->size *= shape[axis];
    }
    return tensor;
}

static void *place_in_heap(Assembly *assembly, BatchTensor *tensor, Error *error) {
    tensor->offset = slot_allocate(assembly->slot, tensor->size, error);
    return tensor->offset ? assembly->slot->ring + tensor->offset : NULL;
}

static bool place_target(Assembly *assembly, const BatchField *field, BatchTensor *tensor,
                         Error *error) {
    assembly->to_gather += tensor->size;
    bool ok = place_in_heap(assembly, tensor, error);
    slot_target(assembly->slot, field)->offset = tensor->offset;
    return ok;
}

static void shape_with_sides(const BatchField *field, int height, int width, int64_t *shape) {
    memcpy(shape, field->shape, field->rank * sizeof *shape);
    shape[field->height_axis] = height;
    shape[field->height_axis + 1] = width;
}

/* Starts the field's target, and its `offsets`, of which it sets the first. */
static int64_t *add_starts(Assembly *assembly, const BatchField *field, Error *error) {
    BatchTensor *offsets =
        add_tensor(assembly, field, ".offsets", DTYPE_I64, assembly->batch->rows + 1, 0, NULL);
    int64_t *starts = place_in_heap(assembly, offsets, error);
    *slot_target(assembly->slot, field) = (Target){.starts_offset = offsets->offset};
    if (starts)
        starts[0] = 0;
    return starts;
}

static int64_t *add_shapes(Assembly *assembly, const BatchField *field, int64_t rank,
                           Error *error) {
    return place_in_heap(
        assembly,
        add_tensor(assembly, field, ".shapes", DTYPE_I64, assembly->batch->rows, 1, &rank), error);
}

/* Ragged fields, and listed images, whose values are flat. */
static bool add_listed(Assembly *assembly, const BatchField *field, Error *error) {
    const Piece *pieces = slot_pieces(assembly->slot, field);
    uint32_t rows = assembly->batch->rows;
    bool is_flat = field->kind == FIELD_SIZED;
    DType dtype = field->dtype;
    uint64_t values_an_item = is_flat ? field->item_size / dtype_size(field->dtype) : 1;
    int64_t *starts = add_starts(assembly, field, error);
    if (!starts)
        return false;
    for (uint32_t row = 0; row < rows; row++)
        starts[row + 1] = starts[row] + (int64_t)(pieces[row].count * values_an_item);
    slot_target(assembly->slot, field)->start_unit = is_flat ? dtype_size(dtype) : field->item_size;
    BatchTensor *values = add_tensor(assembly, field, ".values", dtype, starts[rows],
                                     is_flat ? 0 : field->rank, field->shape);
    if (!place_target(assembly, field, values, error))
        return false;
    if (!is_flat)
        return true;
    int64_t rank = field->rank;
    int64_t *shapes = add_shapes(assembly, field, rank, error);
    for (uint32_t row = 0; shapes && row < rows; row++)
        shape_with_sides(field, pieces[row].height, pieces[row].width, shapes + row * rank);
    return shapes != NULL;
}

static const MaskSet *masks_in(const Slot *slot, const BatchField *field, uint32_t row) {
    return (const MaskSet *)(slot->ring + slot_pieces(slot, field)[row].offset);
}

/* Beside listed images they are flat too. Otherwise all have the sides of the batch's images. */
static bool add_masks(Assembly *assembly, const BatchField *field, Error *error) {
    enum { MASKS_RANK = 3 };
    uint32_t rows = assembly->batch->rows;
    bool is_flat = assembly->dataset->settings->transform.batchify == BATCHIFY_LIST;
    int64_t *starts = add_starts(assembly, field, error),
            sides[] = {field->shape[0], field->shape[1]};
    if (!starts)
        return false;
    for (uint32_t row = 0; row < rows; row++) {
        const MaskSet *set = masks_in(assembly->slot, field, row);
        int64_t each = is_flat ? (int64_t)set->size.height * set->size.width : 1;
        starts[row + 1] = starts[row] + (int64_t)set->count * each;
        sides[0] = MAX(sides[0], set->size.height);
        sides[1] = MAX(sides[1], set->size.width);
    }
    Target *target = slot_target(assembly->slot, field);
    target->height = is_flat ? 0 : (int32_t)sides[0];
    target->width = is_flat ? 0 : (int32_t)sides[1];
    target->start_unit = is_flat ? 1 : sides[0] * sides[1];
    BatchTensor *values = add_tensor(assembly, field, ".values", field->dtype, starts[rows],
                                     is_flat ? 0 : field->rank, sides);
    if (!place_target(assembly, field, values, error))
        return false;
    int64_t *shapes = is_flat ? add_shapes(assembly, field, MASKS_RANK, error) : NULL;
    for (uint32_t row = 0; shapes && row < rows; row++) {
        const MaskSet *set = masks_in(assembly->slot, field, row);
        const int64_t shape[MASKS_RANK] = {(int64_t)set->count, set->size.height, set->size.width};
        memcpy(shapes + (size_t)row * MASKS_RANK, shape, sizeof shape);
    }
    return shapes || !is_flat;
}

static bool fail_on_sizes(const Assembly *assembly, const Piece *pieces, uint32_t row,
                          Error *error) {
    const Source *source = assembly->dataset->source;
    return FAIL(error, ERROR_DATA,
                "can't stack images of unequal size: %s gives %dx%d and %s gives %dx%d; add Resize "
                "and CenterCrop to --transform, or use --batchify pad or list",
                slot_name_row(assembly->slot, source, 0, assembly->scratch), pieces[0].width,
                pieces[0].height, slot_name_row(assembly->slot, source, row, assembly->scratch),
                pieces[row].width, pieces[row].height);
}

static bool add_stacked(Assembly *assembly, const BatchField *field, Error *error) {
    const Piece *pieces = slot_pieces(assembly->slot, field);
    bool may_pad = assembly->dataset->settings->transform.batchify == BATCHIFY_PAD;
    Target *target = slot_target(assembly->slot, field);
    *target = (Target){0};
    for (uint32_t row = 0; row < assembly->batch->rows; row++) {
        if (!may_pad &&
            (pieces[row].width != pieces[0].width || pieces[row].height != pieces[0].height))
            return fail_on_sizes(assembly, pieces, row, error);
        target->width = MAX(target->width, pieces[row].width);
        target->height = MAX(target->height, pieces[row].height);
    }
    int64_t shape[TENSOR_MAX_RANK];
    shape_with_sides(field, target->height, target->width, shape);
    BatchTensor *tensor =
        add_tensor(assembly, field, "", field->dtype, assembly->batch->rows, field->rank, shape);
    return place_target(assembly, field, tensor, error);
}

static bool add_field(Assembly *assembly, const BatchField *field, Error *error) {
    if (field->kind == FIELD_DENSE) {
        Size bucket = assembly->slot->header->bucket;
        int64_t sided[TENSOR_MAX_RANK];
        if (field->bucket_pixel_size)
            shape_with_sides(field, bucket.height * field->scale, bucket.width * field->scale,
                             sided);
        BatchTensor *tensor =
            add_tensor(assembly, field, "", field->dtype, assembly->batch->rows, field->rank,
                       field->bucket_pixel_size ? sided : field->shape);
        tensor->offset = slot_field_offset(assembly->slot, field);
        return true;
    }
    if (field->kind == FIELD_MASKS)
        return add_masks(assembly, field, error);
    if (field->kind == FIELD_RAGGED ||
        assembly->dataset->settings->transform.batchify == BATCHIFY_LIST)
        return add_listed(assembly, field, error);
    return add_stacked(assembly, field, error);
}

static void draw_job(const Assembly *assembly, const BatchField *field, const BatchTensor *pixels) {
    int view = field->view;
    const Slot *slot = assembly->slot;
    const Settings *settings = assembly->dataset->settings;
    const PlanInfo *plan = plan_info(assembly->dataset->plan);
    const ViewFields *fields = &slot->layout->views[view];
    uint32_t rows = assembly->batch->rows;
    Random *randoms = arena_alloc(assembly->scratch, rows * sizeof *randoms);
    for (uint32_t row = 0; row < rows; row++)
        randoms[row] = row_finish_random(&slot->rows[row], settings->order.seed, view);
    Position first = slot->rows[0].at;
    CoreRequest request = {
        .finish = &plan->views[view].finish,
        .mixing = &plan->mixing,
        .layout = settings->transform.layout,
        .rows = (int)rows,
        .channels = plan->views[view].channels,
        .height = (int)pixels->shape[1 + field->height_axis],
        .width = (int)pixels->shape[2 + field->height_axis],
        .scale = field->scale,
        .batch_random = random_branch(random_for(settings->order.seed, RANDOM_BATCH, first.epoch),
                                      first.position),
        .row_randoms = randoms,
        .sizes =
            settings->transform.batchify == BATCHIFY_PAD ? slot_dense(slot, fields->size, 0) : NULL,
    };
    core_job_draw(slot_part(slot, field->job_offset), &request);
}

/* Turns the tensor of a photo's pixels into the device's task, or into the CPU core's output. */
static bool hand_to_core(Assembly *assembly, const BatchField *field, Error *error) {
    const Slot *slot = assembly->slot;
    BatchTensor *tensor = &assembly->batch->tensors[assembly->batch->tensor_count - 1];
    draw_job(assembly, field, tensor);
    if (slot->layout->device_finishes) {
        tensor->job_offset = slot_ring_offset(slot, field->job_offset);
        return true;
    }
    tensor->dtype = field->delivered;
    tensor->size = core_output_size(slot_part(slot, field->job_offset), tensor->size);
    tensor->offset = slot_ring_offset(slot, field->finished_offset);
    bool ok = field->finished_offset || place_in_heap(assembly, tensor, error);
    slot_target(slot, field)->finished_offset = tensor->offset;
    return ok;
}

bool assemble_batch(const Slot *slot, const Dataset *dataset, Arena *scratch, uint64_t *to_gather,
                    Error *error) {
    const SlotLayout *layout = slot->layout;
    Batch *batch = &slot->header->batch;
    Assembly assembly = {slot, dataset, batch, scratch, 0};
    for (uint32_t row = 0; row < batch->rows; row++) {
        *(int64_t *)slot_dense(slot, layout->index, row) = slot->rows[row].index;
        *(bool *)slot_dense(slot, layout->valid, row) = slot->rows[row].at.valid;
    }
    batch->tensor_count = 0;
    for (const BatchField *field = layout->fields; field < layout_end(layout); field++) {
        if (*field->name && !add_field(&assembly, field, error))
            return false;
        if (field->job_offset && !hand_to_core(&assembly, field, error))
            return false;
    }
    parcels_list(slot);
    *to_gather = assembly.to_gather;
    return true;
}
