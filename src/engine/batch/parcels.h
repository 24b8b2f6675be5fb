/* --decoder cuda: a slot's room for the parcels that workers make in place of pixels. The room is
 * shared by a batch's rows, and a crop that finds too little left is decoded by its worker. */
#pragma once

#include "core/decode/parcel.h"
#include "engine/batch/slot.h"

/* All that the decoder takes on the GPU; 0 where there is none. */
static inline uint64_t parcels_device_memory(const SlotLayout *layout) {
    return DECODE_INBOXES * layout->parcel_room.size + layout->parcel_room.scratch_size;
}

/* One for each view of the row. */
static inline ParcelTicket *parcels_tickets(const Slot *slot, uint32_t row) {
    return slot_dense(slot, slot->layout->tickets, row);
}

/* A worker's part. False if the photo must travel as pixels. */
bool parcels_add(const Slot *slot, uint32_t row, int view, const PendingPhoto *photo,
                 Arena *scratch);

/* The engine's part, once the batch has its tensors. */
void parcels_list(const Slot *slot);
