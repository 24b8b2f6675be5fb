#include "gpu/made_up_parcels.h"

#include "core/decode/parcel.h"
#include "core/decode/stages.h"
#include "support/core_jobs.h"

enum { MOST_PARCELS = 16, SCRATCH_SIZE = 2 << 20, LONGEST_SIDE = 90, MCU_BYTES = 40 };

static int below(Random *random, int bound) {
    return (int)random_below(random, bound);
}

/* The lengths of JPEG's usual codes. Short ones have symbols that keep values in range. */
static void draw_coding(Coding *coding, Random *random) {
    uint8_t dc[MAX_CODE_BITS + 12] = {0, 1, 5, 1, 1, 1, 1, 1, 1};
    uint8_t ac[MAX_CODE_BITS + 162] = {0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 125};
    for (int i = 0; i < 12; i++)
        dc[MAX_CODE_BITS + i] = (uint8_t)(i < 8 ? below(random, 6) : below(random, 16));
    for (int i = 0; i < 162; i++)
        ac[MAX_CODE_BITS + i] = (uint8_t)(i == 2  ? 0
                                          : i < 9 ? 0x10 * below(random, 3) + 1 + i % 3
                                                  : below(random, 256));
    if (!coding_build(coding, (CodingSpec){{dc, sizeof dc}, {ac, sizeof ac}}))
        abort();
}

static JpegFrame draw_frame(int longest, Random *random, Arena *arena) {
    int sampling = below(random, 4), across = sampling < 2 ? 1 : 2, down = sampling < 3 ? 1 : 2;
    JpegFrame frame = {.width = 5 + below(random, longest), .component_count = sampling ? 3 : 1};
    frame.height = 1 + below(random, longest);
    frame.coding_count = 1 + below(random, frame.component_count);
    frame.mcu_columns = DIVIDE_UP(frame.width, across * BLOCK_SIDE);
    frame.mcu_rows = DIVIDE_UP(frame.height, down * BLOCK_SIDE);
    frame.restart_interval =
        below(random, 2) ? frame.mcu_columns * frame.mcu_rows : 1 + below(random, 5);
    int coarsest = below(random, 4) ? 8 : 255;
    for (int i = 0; i < frame.component_count; i++, across = down = 1) {
        uint8_t *quantiser = arena_alloc(arena, BLOCK_SIZE);
        for (int k = 0; k < BLOCK_SIZE; k++)
            quantiser[k] = (uint8_t)(1 + below(random, coarsest));
        frame.components[i] = (Component){across, down, frame.mcu_blocks, quantiser};
        memset(frame.block_coding + frame.mcu_blocks, MIN(i, frame.coding_count - 1),
               across * down);
        frame.mcu_blocks += across * down;
    }
    return frame;
}

static JpegExcerpt draw_excerpt(const JpegFrame *frame, Random *random, Arena *arena) {
    Coding *codings = arena_calloc(arena, frame->coding_count, sizeof *codings);
    for (int i = 0; i < frame->coding_count; i++)
        draw_coding(&codings[i], random);
    int step = 1 + below(random, 4), count = frame->mcu_rows * DIVIDE_UP(frame->mcu_columns, step);
    size_t size = (size_t)count * step * MCU_BYTES;
    uint8_t *bits = arena_alloc(arena, size);
    fill_randomly(bits, size, random_bits(random));
    SeekPoint *points = arena_alloc(arena, count * sizeof *points);
    for (int i = 0; i < count; i++)
        points[i] = below(random, 30) ? point_at_restart(i * step * MCU_BYTES * 8 + i % 8)
                                      : random_bits(random);
    return (JpegExcerpt){.frame = frame,
                         .codings = codings,
                         .bits = {bits, size},
                         .mcus = {0, 0, frame->mcu_columns, frame->mcu_rows},
                         .grid = {(const uint8_t *)points, step}};
}

static void add_parcel(MadeUpParcels *parcels, const CoreJob *job, int row, Random *random,
                       Arena *arena) {
    JpegFrame frame = draw_frame(MIN(job->width + job->height, LONGEST_SIDE), random, arena);
    ParcelRequest request = {draw_excerpt(&frame, random, arena), .channels = job->channels};
    int left = below(random, 9), top = below(random, 9);
    Rect window = {left, top, core_row(job, row)->width, core_row(job, row)->height};
    request.resize = (Resize){
        frame.width,         frame.height, left + window.width,
        top + window.height, window,       .filter = below(random, FILTER_OPENCV_BILINEAR + 1)};
    request.excerpt.region = resize_source_region(&request.resize);
    request.excerpt.mirrors_x = below(random, 2);
    request.excerpt.mirrors_y = below(random, 2);
    request.flip_x = below(random, 2);
    request.flip_y = below(random, 2);
    ParcelPlan plan;
    DecodeBatch *batch = parcels->batch;
    if (!parcel_plan(&plan, &request, arena) || batch->entry_count == MOST_PARCELS ||
        batch->size + plan.job.size > batch->most_size ||
        parcels->scratch_used + plan.job.scratch_size > batch->scratch_size)
        abort();
    ParcelTicket ticket = parcel_write(&plan, batch, batch->size, parcels->scratch_used);
    parcel_list(batch, &ticket, row);
    batch->size += plan.job.size;
    parcels->scratch_used += plan.job.scratch_size;
}

MadeUpParcels made_up_parcels_start(void *memory, uint64_t room) {
    *(DecodeBatch *)memory = (DecodeBatch){
        .size = parcels_start(MOST_PARCELS), .most_size = room, .scratch_size = SCRATCH_SIZE};
    return (MadeUpParcels){memory, 0};
}

void made_up_parcels_add(MadeUpParcels *parcels, const CoreJob *job, uint32_t tensor,
                         uint64_t offset, uint64_t seed) {
    parcels->batch->targets[parcels->batch->target_count++] =
        (DecodeTarget){offset, tensor, job->height, job->width, job->layout};
    Random random = {random_mix(seed), 0};
    Arena arena = {0};
    for (int row = 0; row < job->rows; row++)
        if (below(&random, 3))
            add_parcel(parcels, job, row, &random, &arena);
    arena_free(&arena);
}

void made_up_parcels_decode(const MadeUpParcels *parcels, uint8_t *memory) {
    uint8_t *scratch = must_calloc(parcels->scratch_used, 1);
    decode_on_host(parcels->batch, scratch, memory);
    free(scratch);
}
