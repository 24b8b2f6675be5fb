/* What a block of CUDA threads does in each stage of decoding. No thread meets another's work of
 * the same stage, so the host can run them too, in any order, and they are tested there. */
#pragma once

#include "core/decode/huffman.h"
#include "core/decode/resize.h"
#include "core/decode/samples.h"

/* The entry that a block of the stage's launch serves. */
HOST_AND_DEVICE const DecodeEntry *decode_find_entry(const DecodeBatch *batch, DecodeStage stage,
                                                     uint32_t block) {
    const DecodeEntry *entry = decode_entries(batch);
    for (uint32_t span = batch->entry_count; span > 1; span -= span / 2)
        entry += entry[span / 2].first_blocks[stage] <= block ? span / 2 : 0;
    return entry;
}

/* `stage` is a constant in each kernel, so only one branch is left. */
HOST_AND_DEVICE void decode_item(DecodeStage stage, const DecodeJob *job, uint8_t *scratch,
                                 uint32_t item, const DecodeTarget *target, uint8_t *row) {
    if (stage == DECODE_CLEAR)
        clear_coefficients(job, scratch, item);
    else if (stage == DECODE_TABLES)
        fill_lookup(job, scratch, item);
    else if (stage == DECODE_TAPS)
        make_taps(job, scratch, item);
    else if (stage == DECODE_HUFFMAN)
        decode_run(job, scratch, item);
    else if (stage == DECODE_IDCT)
        transform_block(job, scratch, item);
    else if (stage == DECODE_COLOR)
        convert_pixel(job, scratch, item);
    else if (stage == DECODE_FIRST_PASS)
        resize_first(job, scratch, item);
    else
        resize_second(job, scratch, item, target, row);
}

/* What the threads of a block have in common. */
typedef struct {
    const DecodeJob *job;
    const DecodeTarget *target;
    uint8_t *scratch, *row;
    uint32_t first, end; /* of its items */
} DecodeShare;

HOST_AND_DEVICE DecodeShare decode_share(DecodeStage stage, const DecodeBatch *batch,
                                         uint8_t *scratch, uint8_t *memory, uint32_t block) {
    const DecodeEntry *entry = decode_find_entry(batch, stage, block);
    const DecodeJob *job = (const DecodeJob *)((const uint8_t *)batch + entry->parcel);
    const DecodeTarget *target = &batch->targets[entry->target];
    size_t row_size = (size_t)target->width * target->height * job->channels;
    uint32_t block_items = DECODE_THREADS * decode_thread_items(stage);
    uint32_t first = (block - entry->first_blocks[stage]) * block_items;
    DecodeShare share = {job,
                         target,
                         scratch + job->scratch,
                         memory + target->offset + entry->row * row_size,
                         first,
                         MIN(first + block_items, job->items[stage])};
    return share;
}

HOST_AND_DEVICE void decode_thread(DecodeStage stage, const DecodeShare *share, uint32_t thread) {
    for (uint32_t item = share->first + thread; item < share->end; item += DECODE_THREADS)
        decode_item(stage, share->job, share->scratch, item, share->target, share->row);
}

/* All the launches, on the calling thread. Blocks and threads run backwards, so that any which
 * counted on the one before it would show. */
static inline void decode_on_host(const DecodeBatch *batch, uint8_t *scratch, uint8_t *memory) {
    for (int stage = 0; stage < DECODE_STAGES; stage++)
        for (uint32_t block = batch->blocks[stage]; block-- > 0;) {
            DecodeShare share = decode_share((DecodeStage)stage, batch, scratch, memory, block);
            for (uint32_t thread = MIN(share.end - share.first, DECODE_THREADS); thread-- > 0;)
                decode_thread((DecodeStage)stage, &share, thread);
        }
}
