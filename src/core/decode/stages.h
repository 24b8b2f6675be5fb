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

/* The work of `threads` threads of a block, from the one numbered `thread`. */
HOST_AND_DEVICE void decode_threads(DecodeStage stage, const DecodeBatch *batch, uint8_t *scratch,
                                    uint8_t *memory, uint32_t block, uint32_t thread,
                                    uint32_t threads) {
    const DecodeEntry *entry = decode_find_entry(batch, stage, block);
    const DecodeJob *job = (const DecodeJob *)((const uint8_t *)batch + entry->parcel);
    const DecodeTarget *target = &batch->targets[entry->target];
    uint8_t *row = memory + target->offset +
                   (size_t)entry->row * target->width * target->height * job->channels;
    scratch += job->scratch;
    uint32_t block_items = DECODE_THREADS * decode_thread_items(stage);
    uint32_t first = (block - entry->first_blocks[stage]) * block_items;
    uint32_t end = MIN(first + block_items, job->items[stage]);
    for (uint32_t item = first + thread; item < end; item += DECODE_THREADS)
        for (uint32_t i = 0; i < threads && item + i < end; i++)
            decode_item(stage, job, scratch, item + i, target, row);
}

/* All the launches, on the calling thread. Blocks run backwards, so that any which counted on the
 * one before it would show. */
static inline void decode_on_host(const DecodeBatch *batch, uint8_t *scratch, uint8_t *memory) {
    for (int stage = 0; stage < DECODE_STAGES; stage++)
        for (uint32_t block = batch->blocks[stage]; block-- > 0;)
            decode_threads((DecodeStage)stage, batch, scratch, memory, block, 0, DECODE_THREADS);
}
