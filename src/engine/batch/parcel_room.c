#include "engine/batch/parcel_room.h"

#include "core/decode/parcel.h"

/* Room goes by the bytes of a batch's finished pixels. An ImageNet photo's crop for 224 pixels a
 * side sends a third of that, and works in five times that. Small results still come from such
 * photos, so up to USUAL_ROWS rows count as at least that size. */
enum {
    USUAL_ROW_SIZE = 3 * 224 * 224,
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

ParcelRoom parcels_room_for(uint64_t rows, int view_count, uint64_t row_size) {
    uint64_t crops = rows * view_count;
    uint64_t size = CLAMP(rows * row_size, CLAMP(crops, FEWEST_ROWS, USUAL_ROWS) * USUAL_ROW_SIZE,
                          (uint64_t)MOST_ROWS * USUAL_ROW_SIZE);
    size = ROUND_UP(size, 2 * PARCEL_ALIGNMENT);
    return (ParcelRoom){.size = parcels_start(crops) + size / 2 * SENT_HALVES,
                        .scratch_size = size * SCRATCH_TIMES};
}

_Static_assert((uint64_t)MOST_ROWS *USUAL_ROW_SIZE *SCRATCH_TIMES <= UINT32_MAX,
               "both parts of what is taken fit one atomic word");
