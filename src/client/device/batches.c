/* Batches on the device. Each passes from stream to stream by an event:
 *
 *     copy -copied-> core -finished-> the consumer's -> release -released-> copy, for the next */
#include <stdlib.h>
#include <string.h>

#include "client/device/state.h"

/* Those ahead, the consumer's, and the one before, which a loop variable holds a moment longer. */
enum { POOL_SIZE = DEVICE_AHEAD + 2, ALIGNMENT = 256 };

/* Device memory for one batch at a time: its bytes as they crossed the bus, and as finished. */
typedef struct Carrier {
    DeviceBatch batch; /* first, so that its address is the carrier's */
    struct Carrier *next;
    bool is_pooled, is_held;
    uint64_t release_turn;
    uint8_t *memory;
    size_t capacity;
    uint8_t *landing; /* page-locked, for results that are copied back */
    size_t landing_capacity;
    GpuEvent copied, finished, released;
} Carrier;

typedef struct {
    Upload transfers[2 * BATCH_MAX_TENSORS + DEVICE_PIXEL_RUNS];
    size_t transfer_count, size;
    struct {
        bool travels;
        size_t input, job, output;
    } places[BATCH_MAX_TENSORS];
} Cargo;

static size_t reserve(Cargo *cargo, size_t size) {
    size_t at = cargo->size;
    cargo->size += ROUND_UP(MAX(size, 1), ALIGNMENT);
    return at;
}

static size_t add_transfer(Cargo *cargo, uint64_t offset, uint64_t size) {
    size_t at = reserve(cargo, size);
    cargo->transfers[cargo->transfer_count++] = (Upload){offset, size, at};
    return at;
}

static const CoreJob *job_of(const Device *device, const BatchTensor *tensor) {
    return tensor->job_offset ? (const CoreJob *)(device->ring + tensor->job_offset) : NULL;
}

static void plan_cargo(const Device *device, const Batch *batch, const bool *stays, Cargo *cargo) {
    for (uint32_t i = 0; i < batch->tensor_count; i++) {
        const BatchTensor *tensor = &batch->tensors[i];
        const CoreJob *job = job_of(device, tensor);
        cargo->places[i].travels = job || !stays || !stays[i];
        if (!cargo->places[i].travels)
            continue;
        cargo->places[i].input = reserve(cargo, tensor->size);
        cargo->transfer_count +=
            device_aim_parcels(device_parcels_of(device, batch), i, (uint32_t)tensor->shape[0],
                               (Upload){tensor->offset, tensor->size, cargo->places[i].input},
                               cargo->transfers + cargo->transfer_count);
        cargo->places[i].output = cargo->places[i].input;
        if (job) {
            cargo->places[i].job =
                add_transfer(cargo, tensor->job_offset, core_job_size(job->rows));
            cargo->places[i].output = reserve(cargo, core_output_size(job, tensor->size));
        }
    }
}

/* The pool is filled first. Then comes the one released longest ago, which is likeliest idle. */
static Carrier *claim_carrier(Device *device) {
    int pooled = 0;
    Carrier *oldest = NULL;
    for (Carrier *carrier = device->carriers; carrier; carrier = carrier->next) {
        pooled += carrier->is_pooled;
        if (!carrier->is_held && (!oldest || carrier->release_turn < oldest->release_turn))
            oldest = carrier;
    }
    if (oldest && pooled == POOL_SIZE)
        return oldest;
    Carrier *carrier = calloc(1, sizeof *carrier);
    if (!carrier) {
        device_check(device, GPU_OUT_OF_MEMORY, "allocate host memory");
        return NULL;
    }
    carrier->is_pooled = pooled < POOL_SIZE;
    carrier->next = device->carriers;
    device->carriers = carrier;
    return carrier;
}

static void free_memory(Device *device, Carrier *carrier, GpuStream stream) {
    if (carrier->memory)
        device_check(device, device->gpu->free(carrier->memory, stream), "free device memory");
    carrier->memory = NULL;
    carrier->capacity = 0;
}

/* Batches that have outgrown their memory once vary in size, and get some to spare. */
static bool make_room(Device *device, Carrier *carrier, size_t size) {
    if (size <= carrier->capacity)
        return true;
    size_t capacity = carrier->memory ? size + size / 4 : size;
    free_memory(device, carrier, device->copy_stream);
    void *memory = NULL;
    if (!device_check(device, device->gpu->allocate(&memory, capacity, device->copy_stream),
                      "allocate device memory"))
        return false;
    carrier->memory = memory;
    carrier->capacity = capacity;
    return true;
}

static bool queue_core(Device *device, Carrier *carrier, const Batch *batch, const Cargo *cargo) {
    uint8_t *memory = carrier->memory;
    memcpy(&carrier->batch.header, batch,
           offsetof(Batch, tensors) + batch->tensor_count * sizeof(BatchTensor));
    for (uint32_t i = 0; i < batch->tensor_count; i++) {
        BatchTensor *tensor = &carrier->batch.header.tensors[i];
        const CoreJob *job = job_of(device, tensor);
        carrier->batch.data[i] = cargo->places[i].travels ? memory + cargo->places[i].output : NULL;
        if (!job)
            continue;
        tensor->dtype = job->dtype;
        tensor->size = core_output_size(job, tensor->size);
        tensor->job_offset = 0;
        if (tensor->size > 0 &&
            !device_check(device,
                          device->gpu->finish(job, (const CoreJob *)(memory + cargo->places[i].job),
                                              memory + cargo->places[i].input,
                                              carrier->batch.data[i], device->core_stream),
                          "launch the compute core"))
            return false;
    }
    return true;
}

static Carrier *queue_batch(Device *device, uint32_t slot, const Batch *batch, const bool *stays) {
    Cargo cargo = {0};
    plan_cargo(device, batch, stays, &cargo);
    const DecodeBatch *parcels = device_parcels_of(device, batch);
    Carrier *carrier = claim_carrier(device);
    if (!carrier || !device_wait(device, carrier->released, device->copy_stream) ||
        !make_room(device, carrier, cargo.size) ||
        !device_copy_slot(device, slot, cargo.transfers, cargo.transfer_count, carrier->memory) ||
        !device_send_parcels(device, slot, parcels) ||
        !device_record(device, &carrier->copied, device->copy_stream) ||
        !device_wait(device, carrier->copied, device->core_stream) ||
        !device_decode_parcels(device, parcels, carrier->memory) ||
        !queue_core(device, carrier, batch, &cargo) ||
        !device_record(device, &carrier->finished, device->core_stream))
        return NULL;
    carrier->is_held = true;
    return carrier;
}

DeviceBatch *device_submit(Device *device, uint32_t slot, const Batch *batch, const bool *stays,
                           Error *error) {
    Carrier *carrier = NULL;
    if (device_enter(device) && device_is_sound(device))
        carrier = queue_batch(device, slot, batch, stays);
    return device_leave(device, error) ? (DeviceBatch *)carrier : NULL;
}

bool device_take(Device *device, DeviceBatch *batch, DeviceStream stream, Error *error) {
    if (device_enter(device))
        device_wait(device, ((Carrier *)batch)->finished, (GpuStream)stream);
    return device_leave(device, error);
}

static void free_landing(Device *device, Carrier *carrier) {
    if (!carrier->landing)
        return;
    device_sync(device, device->core_stream);
    device_check(device, device->gpu->free_host(carrier->landing), "free pinned memory");
    carrier->landing = NULL;
    carrier->landing_capacity = 0;
}

static bool make_landing(Device *device, Carrier *carrier, size_t size) {
    if (size <= carrier->landing_capacity)
        return true;
    size_t capacity = carrier->landing ? size + size / 4 : size;
    free_landing(device, carrier);
    void *memory = NULL;
    if (!device_check(device, device->gpu->allocate_host(&memory, capacity),
                      "allocate pinned memory"))
        return false;
    carrier->landing = memory;
    carrier->landing_capacity = capacity;
    return true;
}

static size_t landing_size(const DeviceBatch *batch, uint32_t tensor) {
    size_t size = batch->header.tensors[tensor].size;
    return batch->data[tensor] ? ROUND_UP(MAX(size, 1), ALIGNMENT) : 0;
}

/* Behind the batch's kernels on their stream, so that later batches come up meanwhile. */
static bool queue_copy_back(Device *device, Carrier *carrier) {
    DeviceBatch *batch = &carrier->batch;
    size_t total = 0;
    for (uint32_t i = 0; i < batch->header.tensor_count; i++)
        total += landing_size(batch, i);
    if (!make_landing(device, carrier, total))
        return false;
    uint8_t *host = carrier->landing;
    for (uint32_t i = 0; i < batch->header.tensor_count; i++) {
        size_t size = batch->header.tensors[i].size;
        if (!batch->data[i])
            continue;
        if (size > 0 &&
            !device_check(device,
                          device->gpu->copy(host, batch->data[i], size, device->core_stream),
                          "copy a batch back"))
            return false;
        batch->data[i] = host;
        host += landing_size(batch, i);
    }
    return device_record(device, &carrier->finished, device->core_stream);
}

bool device_copy_back(Device *device, DeviceBatch *batch, Error *error) {
    if (device_enter(device) && device_is_sound(device))
        queue_copy_back(device, (Carrier *)batch);
    return device_leave(device, error);
}

bool device_await(Device *device, DeviceBatch *batch, Error *error) {
    if (device_enter(device))
        device_sync_event(device, ((Carrier *)batch)->finished);
    return device_leave(device, error);
}

static void free_carrier(Device *device, Carrier **link) {
    Carrier *carrier = *link;
    *link = carrier->next;
    free_landing(device, carrier);
    free_memory(device, carrier, device->release_stream);
    device_destroy_event(device, &carrier->copied);
    device_destroy_event(device, &carrier->finished);
    device_destroy_event(device, &carrier->released);
    free(carrier);
}

/* Makes the release stream wait for what is now on `stream`, or failing that the host. A wait
 * refers to the record before it, so the event can be used again at once. */
static void join_stream(Device *device, Carrier *carrier, GpuStream stream) {
    if (!device_record(device, &carrier->released, stream) ||
        !device_wait(device, carrier->released, device->release_stream))
        device_sync(device, stream);
}

void device_release(Device *device, DeviceBatch *batch, const DeviceStream *streams, size_t count) {
    Carrier *carrier = (Carrier *)batch;
    carrier->is_held = false;
    carrier->release_turn = ++device->turns;
    device_enter(device);
    for (size_t i = 0; i < count; i++)
        join_stream(device, carrier, (GpuStream)streams[i]);
    if (device_wait(device, carrier->finished, device->release_stream) &&
        device_record(device, &carrier->released, device->release_stream) && !carrier->is_pooled) {
        Carrier **link = &device->carriers;
        while (*link != carrier)
            link = &(*link)->next;
        free_carrier(device, link);
    }
    device_leave(device, NULL);
}

void device_free_carriers(Device *device) {
    while (device->carriers)
        free_carrier(device, &device->carriers);
}

bool device_load(Device *device, DeviceLoad *load, Error *error) {
    *load = (DeviceLoad){0};
    for (uint32_t i = 0; i < device->slot_count; i++)
        load->slots += device->slots[i].turn != 0;
    bool entered = device_enter(device);
    for (Carrier *carrier = device->carriers; carrier && entered; carrier = carrier->next) {
        if (!carrier->is_held)
            continue;
        if (device_has_passed(device, carrier->finished))
            load->ready++;
        else if (device_has_passed(device, carrier->copied))
            load->finishing++;
        else
            load->copying++;
    }
    return device_leave(device, error);
}
