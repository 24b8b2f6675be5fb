/* The host's side of decoding on the GPU: a worker packs what one crop needs into a parcel, and the
 * engine lists the parcels of a batch. */
#pragma once

#include "codec/fastjpeg/excerpt.h"
#include "core/decode/job.h"
#include "kernel/resize.h"

/* Of a parcel's place and size, and of those of its scratch memory. */
enum { PARCEL_ALIGNMENT = 256 };

typedef struct {
    JpegExcerpt excerpt; /* of the pixels that the resize depends on */
    Resize resize;
    bool flip_x, flip_y;
    int channels;
} ParcelRequest;

/* A parcel before it has a place. */
typedef struct {
    DecodeJob job;
    const JpegExcerpt *excerpt;
    const Interval *rows;   /* the bytes of the stream that each row of MCUs needs */
    const int32_t *taps[2]; /* the tables that are sent */
} ParcelPlan;

/* What the engine needs to know of a parcel, without reading it. */
typedef struct {
    uint64_t parcel; /* from the start of its DecodeBatch; 0 for none */
    uint32_t blocks[DECODE_STAGES];
} ParcelTicket;

/* Borrows the request. `plan->job` then has the parcel's `size` and its `scratch_size`. False if
 * either would pass a limit of the kernels. */
bool parcel_plan(ParcelPlan *plan, const ParcelRequest *request, Arena *arena);
/* Writes it at `offset` in the batch, to work at `scratch` in the scratch memory. */
ParcelTicket parcel_write(const ParcelPlan *plan, DecodeBatch *batch, uint64_t offset,
                          uint64_t scratch);

/* Where the parcels start in a batch of up to so many. */
static inline uint64_t parcels_start(uint64_t count) {
    return ROUND_UP(sizeof(DecodeBatch) + count * sizeof(DecodeEntry), PARCEL_ALIGNMENT);
}

/* Adds an entry for a row of the batch's last target. */
void parcel_list(DecodeBatch *batch, const ParcelTicket *ticket, uint32_t row);
