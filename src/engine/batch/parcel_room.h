/* --decoder cuda: whether it applies, and how much room a batch gets for it. */
#pragma once

#include "engine/dataset.h"

enum { PARCELS_UNKNOWN_VIEW_SIZE = 2 * 3 * 224 * 224 };

/* For what the GPU decodes: a DecodeBatch in the slot, and the device memory that it works in. */
typedef struct {
    uint64_t offset, size, scratch_size;
} ParcelRoom;

/* For a run with a GPU: whether it decodes. */
bool parcels_are_made(const Dataset *dataset);
/* For such a run: where --decoder cuda has no effect, a notice says why. */
void parcels_tell_of_obstacle(const Dataset *dataset);

/* For `rows` rows of `view_count` views. `row_size` adds up their bytes of finished pixels, with
 * PARCELS_UNKNOWN_VIEW_SIZE for a view whose size varies. */
ParcelRoom parcels_room_for(uint64_t rows, int view_count, uint64_t row_size);
