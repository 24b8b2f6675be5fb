#include "engine/batch/parcels.h"

static uint64_t first_parcel(const SlotLayout *layout) {
    return parcels_start((uint64_t)layout->rows * layout->view_count);
}

/* In one step, so that a crop which doesn't fit takes nothing from those that would. */
static bool take_room(const Slot *slot, const DecodeJob *job, uint64_t *offset, uint64_t *scratch) {
    const ParcelRoom *room = &slot->layout->parcel_room;
    uint64_t taken = slot->header->parcel_room_taken;
    uint64_t wanted = (uint64_t)job->scratch_size << 32 | job->size;
    do {
        *offset = first_parcel(slot->layout) + (uint32_t)taken;
        *scratch = taken >> 32;
        if (*offset + job->size > room->size || *scratch + job->scratch_size > room->scratch_size)
            return false;
    } while (
        !atomic_compare_exchange_weak(&slot->header->parcel_room_taken, &taken, taken + wanted));
    return true;
}

static DecodeBatch *parcels_of(const Slot *slot) {
    return slot_part(slot, slot->layout->parcel_room.offset);
}

bool parcels_add(const Slot *slot, uint32_t row, int view, const PendingPhoto *photo,
                 Arena *scratch) {
    ParcelRequest request = {.resize = photo->resize,
                             .flip_x = photo->flip_x,
                             .flip_y = photo->flip_y,
                             .channels = decoder_facts(photo->decoder)->channels};
    ParcelPlan plan;
    uint64_t offset, scratch_offset;
    if (!decoder_excerpt(photo->decoder, photo->region, &request.excerpt) ||
        !parcel_plan(&plan, &request, scratch) ||
        !take_room(slot, &plan.job, &offset, &scratch_offset))
        return false;
    parcels_tickets(slot, row)[view] =
        parcel_write(&plan, parcels_of(slot), offset, scratch_offset);
    return true;
}

static DecodeTarget target_for(const Batch *batch, const BatchField *image) {
    uint32_t tensor = 0;
    while (strcmp(batch->tensors[tensor].name, image->name) != 0)
        tensor++;
    const int64_t *sides = batch->tensors[tensor].shape + 1 + image->height_axis;
    return (DecodeTarget){.tensor = tensor,
                          .height = (int32_t)sides[0],
                          .width = (int32_t)sides[1],
                          .layout = image->height_axis ? LAYOUT_NCHW : LAYOUT_NHWC};
}

void parcels_list(const Slot *slot) {
    const SlotLayout *layout = slot->layout;
    Batch *batch = &slot->header->batch;
    batch->parcels_offset = 0;
    if (!layout->tickets)
        return;
    DecodeBatch *parcels = parcels_of(slot);
    *parcels =
        (DecodeBatch){.size = first_parcel(layout) + (uint32_t)slot->header->parcel_room_taken,
                      .most_size = layout->parcel_room.size,
                      .scratch_size = layout->parcel_room.scratch_size};
    for (int view = 0; view < layout->view_count; view++) {
        parcels->targets[parcels->target_count++] =
            target_for(batch, layout->views[view].fields[IMAGE_FIELD]);
        for (uint32_t row = 0; row < batch->rows; row++) {
            const ParcelTicket *ticket = &parcels_tickets(slot, row)[view];
            if (ticket->parcel)
                parcel_list(parcels, ticket, row);
        }
    }
    if (parcels->entry_count)
        batch->parcels_offset = slot_ring_offset(slot, layout->parcel_room.offset);
}
