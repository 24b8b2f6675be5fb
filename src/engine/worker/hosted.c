#include "engine/worker/hosted.h"

#include <stdio.h>

#include "engine/batch/assemble.h"
#include "engine/worker/gather.h"
#include "engine/worker/write.h"
#include "ring/tensors.h"

/* Address space for one sample's fields of unknown size. */
static const uint64_t OWN_HEAP_SPACE = UINT64_C(16) << 30;
static const uint64_t HOST_STREAM = UINT64_C(1) << 47; /* past every operator's number */

enum { ENGINE_TENSORS = 2 }; /* index and valid */

typedef struct {
    WorkerContext *context;
    const Slot *slot;
    uint32_t row;
} HostedRow;

/* The start of a lane, which its rows follow. */
typedef struct {
    alignas(BATCH_ALIGNMENT) uint64_t row_size;
} LaneHead;

static void tell_host(const WorkerContext *context, HostVerb verb, Error *error) {
    const Dataset *dataset = context->shared->dataset;
    if (!dataset->host)
        return;
    Random random = random_for(dataset->settings->order.seed, RANDOM_SAMPLE, UINT64_MAX);
    int64_t threads_each =
        workers_are_forked(dataset->settings) ? dataset->settings->workers.mp_worker_nthreads : 1;
    random = random_branch(random_branch(random, dataset->settings->order.rank),
                           context->meter.thread / threads_each);
    host_call(dataset->host,
              &(HostCall){verb, .number = context->meter.thread, .seed = random_bits(&random),
                          .input = context->shared->host_notes.data, .error = error});
}

void hosted_start(WorkerContext *context) {
    tell_host(context, HOST_START, &context->start_failure);
}

void hosted_stop(WorkerContext *context) {
    tell_host(context, HOST_STOP, &(Error){0});
    region_unmap(&context->own_slot);
}

static bool map_own_slot(WorkerContext *context, Error *error) {
    if (context->own_slot.memory)
        return true;
    const SlotLayout *layout = context->shared->sample_layout;
    uint64_t most = MIN(region_largest(REGION_PRIVATE), machine_memory_limit());
    uint64_t heap = layout->needs_heap ? MIN(OWN_HEAP_SPACE, most / 2) : 0;
    return region_map(&context->own_slot, layout->slot_size + heap, REGION_PRIVATE, "a sample",
                      error);
}

static void list_tensors(const Slot *own, Arena *arena, HostCall *call) {
    const Batch *batch = &own->header->batch;
    stoker_tensor *tensors = arena_calloc(arena, batch->tensor_count, sizeof *tensors);
    for (uint32_t i = 0; i < batch->tensor_count; i++)
        batch_describe_tensor(&tensors[i], &batch->tensors[i], own->ring);
    call->input = tensors;
    call->count = batch->tensor_count;
}

/* Makes the sample's fields the call's input. */
static bool write_alone(WorkerContext *context, const Slot *slot, uint32_t row, const Datum *data,
                        HostCall *call) {
    Error *error = call->error;
    if (!map_own_slot(context, error))
        return false;
    Slot own = slot_at(context->shared->sample_layout, context->own_slot.memory, 0);
    SlotHeader *header = own.header;
    header->heap_next = header->heap_start = own.layout->slot_size;
    header->heap_end = context->own_slot.size;
    header->batch.rows = 1;
    header->bucket = slot->header->bucket;
    header->bucket_number = slot->header->bucket_number;
    own.rows[0] = slot->rows[row];
    uint64_t to_gather;
    if (!write_row(context, &own, 0, data, error) ||
        !assemble_batch(&own, context->shared->dataset, &context->scratch, &to_gather, error))
        return false;
    gather_row(&own, 0);
    list_tensors(&own, &context->scratch, call);
    return true;
}

static HostCall call_for(HostVerb verb, HostedRow *turn, Random random, Error *error) {
    random = random_branch(random, HOST_STREAM);
    return (HostCall){verb,
                      .seed = random_bits(&random),
                      .ring = turn->slot->ring,
                      .ring_size = turn->context->shared->shape.size,
                      .output = turn,
                      .error = error};
}

bool hosted_write_row(WorkerContext *context, const Slot *slot, uint32_t row, const Datum *data,
                      Error *error) {
    const Dataset *dataset = context->shared->dataset;
    HostedRow turn = {context, slot, row};
    /* A replacement draws anew, since the draws may be what failed. */
    Random random = row_random(&slot->rows[row], dataset->settings->order.seed);
    random = random_branch(random_branch(random, HOST_STREAM), slot->rows[row].replacements);
    HostCall call = call_for(HOST_SAMPLE, &turn, random, error);
    call.number = slot->rows[row].index;
    if (data && !write_alone(context, slot, row, data, &call))
        return false;
    meter_enter(&context->meter, STAGE_TRANSFORM);
    return host_call(dataset->host, &call);
}

bool hosted_collate(WorkerContext *context, const Slot *slot, Error *error) {
    const Dataset *dataset = context->shared->dataset;
    Position first = slot->rows[0].at;
    Random epoch = random_for(dataset->settings->order.seed, RANDOM_BATCH, first.epoch);
    HostedRow turn = {context, slot, 0};
    HostCall call = call_for(HOST_COLLATE, &turn, random_branch(epoch, first.position), error);
    call.number = slot->header->batch.rows;
    call.input = slot_pieces(slot, slot->layout->result);
    slot->header->batch.tensor_count = ENGINE_TENSORS; /* a dead worker may have added more */
    meter_enter(&context->meter, STAGE_GATHER);
    return host_call(dataset->host, &call);
}

/* The first row to come makes the lane. NULL where this row doesn't fit it. */
static uint8_t *place_in_lane(const HostedRow *turn, int64_t lane, uint64_t size) {
    const Slot *slot = turn->slot;
    SlotHeader *header = slot->header;
    uint64_t rows = header->batch.rows, offset = header->lanes[lane];
    if (!offset) {
        Error unwanted;
        uint64_t spare = (header->heap_end - header->heap_start) / (2 * SLOT_LANES);
        uint64_t made = size <= spare / rows
                            ? slot_allocate(slot, sizeof(LaneHead) + rows * size, &unwanted)
                            : 0;
        if (!made)
            return NULL;
        ((LaneHead *)(slot->ring + made))->row_size = size;
        if (atomic_compare_exchange_strong(&header->lanes[lane], &offset, made))
            offset = made;
    }
    LaneHead *head = (LaneHead *)(slot->ring + offset);
    return head->row_size == size ? (uint8_t *)(head + 1) + turn->row * size : NULL;
}

void *hosted_place(const HostCall *call, int64_t lane, uint64_t size) {
    const HostedRow *turn = call->output;
    uint8_t *in_lane = lane >= 0 && lane < SLOT_LANES ? place_in_lane(turn, lane, size) : NULL;
    if (in_lane)
        return in_lane;
    uint64_t offset = slot_allocate(turn->slot, size, call->error);
    return offset ? turn->slot->ring + offset : NULL;
}

void *hosted_place_piece(const HostCall *call, uint64_t size) {
    const HostedRow *turn = call->output;
    const Slot *slot = turn->slot;
    uint8_t *room = hosted_place(call, -1, size);
    if (room)
        slot_pieces(slot, slot->layout->result)[turn->row] =
            (Piece){.offset = room - slot->ring, .count = size};
    return room;
}

bool hosted_add_tensor(const HostCall *call, const char *name, DType dtype, int rank,
                       const int64_t *shape, const uint8_t *data) {
    const Slot *slot = ((const HostedRow *)call->output)->slot;
    Batch *batch = &slot->header->batch;
    if (batch->tensor_count == BATCH_MAX_TENSORS || rank > TENSOR_MAX_RANK)
        return FAIL(call->error, ERROR_USAGE, "a batch holds at most %d tensors of %d axes",
                    BATCH_MAX_TENSORS, TENSOR_MAX_RANK);
    BatchTensor *tensor = &batch->tensors[batch->tensor_count++];
    *tensor = (BatchTensor){
        .dtype = dtype, .rank = rank, .offset = data - slot->ring, .size = dtype_size(dtype)};
    snprintf(tensor->name, sizeof tensor->name, "%s", name);
    for (int axis = 0; axis < rank; axis++)
        tensor->size *= tensor->shape[axis] = shape[axis];
    return true;
}

const char *hosted_name_row(const HostCall *call, uint32_t row) {
    const HostedRow *turn = call->output;
    return slot_name_row(turn->slot, turn->context->shared->dataset->source, row,
                         &turn->context->scratch);
}
