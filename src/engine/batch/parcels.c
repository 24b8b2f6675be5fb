#include "engine/batch/parcels.h"

/* Room goes by the bytes of a batch's finished pixels. An ImageNet photo's crop for 224 pixels a
 * side sends a third of that, and works in five times that. Small results still come from such
 * photos, so up to USUAL_ROWS rows count as at least that size. */
enum {
    USUAL_ROW_SIZE = 3 * 224 * 224,
    UNKNOWN_ROW_SIZE = 2 * USUAL_ROW_SIZE,
    FEWEST_ROWS = 16,
    USUAL_ROWS = 256,
    MOST_ROWS = 1024,
    SENT_HALVES = 3,
    SCRATCH_TIMES = 12,
};

/* Text that can follow "since", or NULL. */
static const char *find_obstacle(const Dataset *dataset, Arena *arena) {
    const Settings *settings = dataset->settings;
    const PlanInfo *plan = plan_info(dataset->plan);
    if (source_info(dataset->source)->payload != PAYLOAD_ENCODED)
        return "the source holds no image files";
    if (field_is_plain(&dataset_spec(dataset)->fields[IMAGE_FIELD]))
        return "the images are not read as RGB or gray";
    if (plan->pixel_work)
        return arena_format(arena, "%s goes beyond crops, one resize and flips", plan->pixel_work);
    if (settings->transform.batchify == BATCHIFY_LIST)
        return "--batchify list makes no tensor of images";
    if (settings->transform.fast_decode)
        return "--fast-decode asks for other pixels";
    return settings->workers.simd < SIMD_AVX2 ? "finding seek points needs AVX2" : NULL;
}

bool parcels_are_made(const Dataset *dataset) {
    Arena arena = {0};
    bool are_made =
        dataset->settings->transform.decoder == DECODER_CUDA && !find_obstacle(dataset, &arena);
    arena_free(&arena);
    return are_made;
}

void parcels_tell_of_obstacle(const Dataset *dataset) {
    Arena arena = {0};
    const char *obstacle = find_obstacle(dataset, &arena);
    if (obstacle && dataset->settings->transform.decoder == DECODER_CUDA)
        notice("--decoder cuda: the workers decode, since %s", obstacle);
    arena_free(&arena);
}

static uint64_t first_parcel(const SlotLayout *layout) {
    return parcels_start((uint64_t)layout->rows * layout->view_count);
}

ParcelRoom parcels_room_for(const SlotLayout *layout) {
    uint64_t row_size = 0;
    for (int view = 0; view < layout->view_count; view++) {
        const BatchField *image = layout->views[view].fields[IMAGE_FIELD];
        row_size += image->kind == FIELD_DENSE ? image->item_size : UNKNOWN_ROW_SIZE;
    }
    uint64_t crops = (uint64_t)layout->rows * layout->view_count;
    uint64_t size =
        CLAMP(layout->rows * row_size, CLAMP(crops, FEWEST_ROWS, USUAL_ROWS) * USUAL_ROW_SIZE,
              (uint64_t)MOST_ROWS * USUAL_ROW_SIZE);
    size = ROUND_UP(size, 2 * PARCEL_ALIGNMENT);
    return (ParcelRoom){.size = first_parcel(layout) + size / 2 * SENT_HALVES,
                        .scratch_size = size * SCRATCH_TIMES};
}

_Static_assert((uint64_t)MOST_ROWS *USUAL_ROW_SIZE *SCRATCH_TIMES <= UINT32_MAX,
               "both parts of what is taken fit one atomic word");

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
