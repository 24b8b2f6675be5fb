/* A Device's life, and its hold on the ring: locking it, copying from it, and giving slots back. */
#include <stdlib.h>
#include <string.h>

#include "client/device/state.h"

/* Freeing page-locked memory waits for the whole device, so outgrown blocks stay to the end. */
typedef struct BounceBlock {
    struct BounceBlock *outgrown;
    _Alignas(64) uint8_t bytes[];
} BounceBlock;

bool device_check(Device *device, GpuStatus status, const char *doing) {
    if (status != GPU_OK && device_is_sound(device))
        error_set(&device->failure, ERROR_SYSTEM, "cuda:%d: can't %s: %s%s", device->choice.ordinal,
                  doing, device->gpu->describe(status),
                  status == GPU_OUT_OF_MEMORY ? "; hold fewer batches, or lower --batch-size" : "");
    return status == GPU_OK;
}

/* Pinned batches may go to any GPU, so there the caller's context serves, if it has one. */
bool device_enter(Device *device) {
    const GpuRuntime *gpu = device->gpu;
    device->has_callers_context =
        device_check(device, gpu->get_context(&device->callers_context), "get the context");
    return device->has_callers_context &&
           ((device->choice.use == DEVICE_PINS && device->callers_context) ||
            device_check(device, gpu->use_device(device->choice.ordinal), "use the GPU"));
}

bool device_leave(Device *device, Error *error) {
    if (device->has_callers_context)
        device_check(device, device->gpu->set_context(device->callers_context),
                     "restore the context");
    if (error && !device_is_sound(device))
        *error = device->failure;
    return device_is_sound(device);
}

bool device_has_passed(Device *device, GpuEvent event) {
    GpuStatus status = device->gpu->query_event(event);
    return status != GPU_NOT_READY && device_check(device, status, "query an event");
}

static void lock_ring(Device *device, uint64_t size) {
    GpuStatus status = size ? device->gpu->register_host(device->ring, size) : GPU_OK;
    if (status == GPU_OK)
        device->locked_size = size;
    else
        notice("can't page-lock the ring (%s), so %s", device->gpu->describe(status),
               device->choice.use == DEVICE_PINS
                   ? "--pin-memory has no effect"
                   : "batches reach the GPU through pinned buffers, at the cost of a copy");
}

static bool create_stream(Device *device, GpuStream *stream) {
    return device_check(device, device->gpu->create_stream(stream), "create a stream");
}

Device *device_open_on(const GpuRuntime *gpu, DeviceChoice choice, uint8_t *ring, RingShape shape,
                       Error *error) {
    Device *device = calloc(1, sizeof *device + shape.slot_count * sizeof(SlotUse));
    if (!device) {
        error_set(error, ERROR_SYSTEM, "out of memory");
        return NULL;
    }
    device->gpu = gpu;
    device->choice = choice;
    device->ring = ring;
    device->slot_count = shape.slot_count;
    if (device_enter(device) &&
        (choice.use == DEVICE_PINS || (create_stream(device, &device->copy_stream) &&
                                       create_stream(device, &device->core_stream) &&
                                       create_stream(device, &device->release_stream))))
        lock_ring(device, shape.fixed_size);
    if (device_leave(device, error))
        return device;
    device_close(device);
    return NULL;
}

static bool create_event(Device *device, GpuEvent *event) {
    return *event || device_check(device, device->gpu->create_event(event), "create an event");
}

void device_destroy_event(Device *device, GpuEvent *event) {
    if (*event)
        device_check(device, device->gpu->destroy_event(*event), "destroy an event");
    *event = NULL;
}

bool device_record(Device *device, GpuEvent *event, GpuStream stream) {
    return create_event(device, event) &&
           device_check(device, device->gpu->record(*event, stream), "record an event");
}

bool device_sync_event(Device *device, GpuEvent event) {
    return !event || device_check(device, device->gpu->sync_event(event), "wait for the GPU");
}

bool device_wait(Device *device, GpuEvent event, GpuStream stream) {
    return !event || device_check(device, device->gpu->wait(event, stream), "queue a wait");
}

bool device_sync(Device *device, GpuStream stream) {
    return device_check(device, device->gpu->sync_stream(stream), "wait for the GPU");
}

static bool is_locked(const Device *device, uint64_t offset, uint64_t size) {
    return offset + size <= device->locked_size;
}

bool device_has_pinned(const Device *device, const BatchTensor *tensor) {
    return device->locked_size > 0 && is_locked(device, tensor->offset, tensor->size);
}

/* The next one in turn, with room for `size` bytes, once its last copy is done. */
static Bounce *claim_bounce(Device *device, size_t size) {
    Bounce *bounce = &device->bounces[device->next_bounce++ % COUNT_OF(device->bounces)];
    if (size <= bounce->capacity)
        return device_sync_event(device, bounce->copied) ? bounce : NULL;
    size_t capacity = MAX(size, 2 * bounce->capacity);
    void *memory = NULL;
    if (!device_check(device, device->gpu->allocate_host(&memory, sizeof(BounceBlock) + capacity),
                      "allocate pinned memory"))
        return NULL;
    ((BounceBlock *)memory)->outgrown = bounce->block;
    bounce->block = memory;
    bounce->capacity = capacity;
    return bounce;
}

bool device_copy_slot(Device *device, uint32_t slot, const Upload *transfers, size_t count,
                      uint8_t *memory) {
    size_t unlocked = 0;
    for (const Upload *at = transfers; at < transfers + count; at++)
        unlocked += is_locked(device, at->from, at->size) ? 0 : at->size;
    Bounce *bounce = unlocked ? claim_bounce(device, unlocked) : NULL;
    if (unlocked && !bounce)
        return false;
    for (const Upload *at = transfers; at < transfers + count; at++) {
        if (at->size == 0)
            continue;
        const void *from = device->ring + at->from;
        if (bounce && !is_locked(device, at->from, at->size)) {
            unlocked -= at->size;
            from = memcpy(bounce->block->bytes + unlocked, from, at->size);
        }
        if (!device_check(device,
                          device->gpu->copy(memory + at->to, from, at->size, device->copy_stream),
                          "copy a batch"))
            return false;
    }
    device->slots[slot].turn = ++device->turns;
    return (!bounce || device_record(device, &bounce->copied, device->copy_stream)) &&
           device_record(device, &device->slots[slot].done[0], device->copy_stream);
}

static void destroy_slot_events(Device *device, SlotUse *use) {
    for (size_t i = 0; i < COUNT_OF(use->done); i++)
        device_destroy_event(device, &use->done[i]);
}

/* The events are new each time, since they must be of the caller's context. The host waits for a
 * stream that takes no such event, as one of another GPU. */
void device_release_slot(Device *device, uint32_t slot, const DeviceStream *streams, size_t count) {
    if (!device->ring)
        return;
    SlotUse *use = &device->slots[slot];
    use->turn = ++device->turns;
    device_enter(device);
    destroy_slot_events(device, use);
    for (size_t i = 0; i < count; i++)
        if (i >= COUNT_OF(use->done) || !create_event(device, &use->done[i]) ||
            device->gpu->record(use->done[i], (GpuStream)streams[i]) != GPU_OK)
            device_sync(device, (GpuStream)streams[i]);
    device_leave(device, NULL);
}

static bool slot_is_done(Device *device, const SlotUse *use, bool wait) {
    bool is_done = true;
    for (size_t i = 0; i < COUNT_OF(use->done); i++)
        if (use->done[i])
            is_done &= wait ? device_sync_event(device, use->done[i])
                            : device_has_passed(device, use->done[i]);
    return is_done;
}

static SlotUse *oldest_slot(Device *device) {
    SlotUse *oldest = NULL;
    for (SlotUse *use = device->slots; use < device->slots + device->slot_count; use++)
        if (use->turn && (!oldest || use->turn < oldest->turn))
            oldest = use;
    return oldest;
}

bool device_reclaim(Device *device, bool wait, int *slot, Error *error) {
    SlotUse *use = oldest_slot(device);
    *slot = DEVICE_NO_SLOT;
    if (!use && device_is_sound(device))
        return true;
    bool is_done =
        device_enter(device) && device_is_sound(device) && use && slot_is_done(device, use, wait);
    if (!device_leave(device, error))
        return false;
    if (is_done) {
        use->turn = 0;
        *slot = (int)(use - device->slots);
    }
    return true;
}

/* From here on each step is tried whatever has failed, to leave as little behind as can be. */
void device_stop(Device *device) {
    if (!device->ring)
        return;
    device_enter(device);
    if (device->copy_stream)
        device_sync(device, device->copy_stream);
    for (SlotUse *use = device->slots; use < device->slots + device->slot_count; use++) {
        slot_is_done(device, use, true);
        destroy_slot_events(device, use);
        use->turn = 0;
    }
    if (device->locked_size)
        device_check(device, device->gpu->unregister_host(device->ring), "unlock the ring");
    device->locked_size = 0;
    device->ring = NULL;
    device_leave(device, NULL);
}

static void free_bounce(Device *device, Bounce *bounce) {
    device_destroy_event(device, &bounce->copied);
    while (bounce->block) {
        BounceBlock *block = bounce->block;
        bounce->block = block->outgrown;
        device_check(device, device->gpu->free_host(block), "free pinned memory");
    }
}

void device_close(Device *device) {
    if (!device)
        return;
    device_stop(device);
    device_enter(device);
    if (device->core_stream)
        device_sync(device, device->core_stream);
    device_free_carriers(device);
    device_free_decoder(device);
    GpuStream streams[] = {device->release_stream, device->core_stream, device->copy_stream};
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        if (streams[i]) {
            device_sync(device, streams[i]);
            device_check(device, device->gpu->destroy_stream(streams[i]), "destroy a stream");
        }
    for (size_t i = 0; i < COUNT_OF(device->bounces); i++)
        free_bounce(device, &device->bounces[i]);
    device_leave(device, NULL);
    free(device);
}
