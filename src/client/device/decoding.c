/* Batches that the GPU decodes. Parcels land in an inbox, and are decoded on the core's stream, so
 * one scratch memory serves all batches:
 *
 *     copy -copied-> core -emptied-> copy, for the batch after next */
#include "client/device/state.h"

DecodeBatch *device_parcels_of(const Device *device, const Batch *batch) {
    return batch->parcels_offset ? (DecodeBatch *)(device->ring + batch->parcels_offset) : NULL;
}

size_t device_aim_parcels(DecodeBatch *parcels, uint32_t tensor, uint32_t rows, Upload whole,
                          Upload *transfers) {
    uint32_t target = 0;
    while (parcels && target < parcels->target_count && parcels->targets[target].tensor != tensor)
        target++;
    if (!parcels || target == parcels->target_count) {
        transfers[0] = whole;
        return 1;
    }
    parcels->targets[target].offset = whole.to;
    const DecodeEntry *entry = decode_entries(parcels), *end = entry + parcels->entry_count;
    while (entry < end && entry->target < target)
        entry++;
    size_t count = 0;
    for (uint32_t row = 0; row < rows; row++) {
        if (entry < end && entry->target == target && entry->row == row) {
            entry++;
            continue;
        }
        /* A run may take in rows that the GPU decodes, since it does so after the copy. */
        uint64_t row_size = whole.size / rows, at = row * row_size;
        Upload *last = &transfers[count ? count - 1 : 0];
        if (count == DEVICE_PIXEL_RUNS / parcels->target_count ||
            (count && last->to + last->size == whole.to + at))
            last->size = whole.to + at + row_size - last->to;
        else
            transfers[count++] = (Upload){whole.from + at, row_size, whole.to + at};
    }
    return count;
}

static bool allocate_once(Device *device, uint8_t **memory, size_t size) {
    void *allocated = *memory;
    if (!allocated &&
        !device_check(device, device->gpu->allocate(&allocated, size, device->copy_stream),
                      "allocate the decoder's memory"))
        return false;
    *memory = allocated;
    return true;
}

static Inbox *current_inbox(Device *device) {
    return &device->inboxes[device->decoded_batches % DECODE_INBOXES];
}

bool device_send_parcels(Device *device, uint32_t slot, const DecodeBatch *parcels) {
    if (!parcels)
        return true;
    Inbox *inbox = current_inbox(device);
    Upload all = {(const uint8_t *)parcels - device->ring, parcels->size, 0};
    return allocate_once(device, &device->scratch, parcels->scratch_size) &&
           allocate_once(device, &inbox->memory, parcels->most_size) &&
           device_wait(device, inbox->emptied, device->copy_stream) &&
           device_copy_slot(device, slot, &all, 1, inbox->memory);
}

bool device_decode_parcels(Device *device, const DecodeBatch *parcels, uint8_t *memory) {
    if (!parcels)
        return true;
    Inbox *inbox = current_inbox(device);
    device->decoded_batches++;
    return device_check(device,
                        device->gpu->decode(parcels, (const DecodeBatch *)inbox->memory,
                                            device->scratch, memory, device->core_stream),
                        "launch the decoder") &&
           device_record(device, &inbox->emptied, device->core_stream);
}

static void free_memory(Device *device, uint8_t *memory) {
    if (memory)
        device_check(device, device->gpu->free(memory, device->release_stream),
                     "free device memory");
}

void device_free_decoder(Device *device) {
    free_memory(device, device->scratch);
    for (Inbox *inbox = device->inboxes; inbox < device->inboxes + DECODE_INBOXES; inbox++) {
        free_memory(device, inbox->memory);
        device_destroy_event(device, &inbox->emptied);
    }
}
