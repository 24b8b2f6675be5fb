/* A Device's insides, for ring.c, which has the host's side, batches.c and decoding.c. */
#pragma once

#include "client/device/runtime.h"

/* A slot that the device may still be reading. */
typedef struct {
    GpuEvent done[8]; /* one for each stream that reads it; the rest are NULL */
    uint64_t turn;    /* 0: not in use */
} SlotUse;

/* Page-locked memory for bytes that lie outside the locked part of the ring. */
typedef struct {
    struct BounceBlock *block;
    size_t capacity;
    GpuEvent copied;
} Bounce;

/* Device memory for one batch's parcels. */
typedef struct {
    uint8_t *memory;
    GpuEvent emptied;
} Inbox;

struct Device {
    const GpuRuntime *gpu;
    DeviceChoice choice;
    Error failure; /* the first */
    GpuContext callers_context;
    bool has_callers_context;
    uint64_t turns; /* orders what was queued */

    uint8_t *ring; /* NULL once stopped */
    uint64_t locked_size;
    uint32_t slot_count;
    Bounce bounces[DEVICE_AHEAD + 1];
    uint32_t next_bounce;

    GpuStream copy_stream, core_stream;
    /* Gathers the consumer's streams, so that the other two need not wait for them yet. */
    GpuStream release_stream;
    struct Carrier *carriers;

    Inbox inboxes[DECODE_INBOXES];
    uint8_t *scratch;
    uint64_t decoded_batches;

    SlotUse slots[];
};

/* Whether `status` is good. Keeps the first failure, in which `doing` follows "can't". */
bool device_check(Device *device, GpuStatus status, const char *doing);

/* Every CUDA call lies between these two. After an entry that fails, leave all the same. Leaving
 * returns whether nothing has failed yet; `error` may be NULL. */
bool device_enter(Device *device);
bool device_leave(Device *device, Error *error);

static inline bool device_is_sound(const Device *device) {
    return device->failure.kind == ERROR_NONE;
}

/* Creates the event if it is NULL. */
bool device_record(Device *device, GpuEvent *event, GpuStream stream);
/* Makes `stream` wait for the event, unless that is NULL. */
bool device_wait(Device *device, GpuEvent event, GpuStream stream);
void device_destroy_event(Device *device, GpuEvent *event);
bool device_sync(Device *device, GpuStream stream);
/* Takes NULL. */
bool device_sync_event(Device *device, GpuEvent event);
/* Whether all before the event's last record is done. */
bool device_has_passed(Device *device, GpuEvent event);

/* Bytes of the ring, and their place in a batch's device memory. */
typedef struct {
    uint64_t from, size, to;
} Upload;

/* Queues them on the copy stream, and keeps `slot` in use until they are done. */
bool device_copy_slot(Device *device, uint32_t slot, const Upload *transfers, size_t count,
                      uint8_t *memory);

/* NULL where the GPU decodes none of the batch. The three functions below then add nothing. */
DecodeBatch *device_parcels_of(const Device *device, const Batch *batch);

/* Over all the tensors that are decoded into, the most copies for rows that travel as pixels. */
enum { DEVICE_PIXEL_RUNS = 256 };

/* Tells the parcels where a tensor lies on the device, and gives the parts of `whole` that must be
 * copied there. Returns their number. */
size_t device_aim_parcels(DecodeBatch *parcels, uint32_t tensor, uint32_t rows, Upload whole,
                          Upload *transfers);
/* On the copy stream; and then on the core's, once that waits for the copy. */
bool device_send_parcels(Device *device, uint32_t slot, const DecodeBatch *parcels);
bool device_decode_parcels(Device *device, const DecodeBatch *parcels, uint8_t *memory);

/* The copy and core streams must be idle. */
void device_free_carriers(Device *device);
void device_free_decoder(Device *device);
