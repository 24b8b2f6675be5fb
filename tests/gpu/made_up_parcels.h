/* Work for the decoder's kernels that needs no JPEG library: frames of every sampling, whose coded
 * bits and points are random. So they are also as damaged as a file or an entry can be. */
#pragma once

#include "core/decode/batch.h"
#include "core/job.h"

typedef struct {
    DecodeBatch *batch;
    uint64_t scratch_used;
} MadeUpParcels;

/* The batch has `room` bytes. */
MadeUpParcels made_up_parcels_start(void *memory, uint64_t room);
/* Adds the input of `job` as a target, and parcels for most of its rows. */
void made_up_parcels_add(MadeUpParcels *parcels, const CoreJob *job, uint32_t tensor,
                         uint64_t offset, uint64_t seed);
/* Decodes on the host, into `memory` at the targets' offsets. */
void made_up_parcels_decode(const MadeUpParcels *parcels, uint8_t *memory);
