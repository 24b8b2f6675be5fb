/* From coded bits to coefficients. Whatever the points and bits hold, every symbol moves on in its
 * block, and no access leaves the job's memory. */
#pragma once

#include "core/cuda/group.h"
#include "core/decode/job.h"

HOST_AND_DEVICE void clear_coefficients(const DecodeJob *job, uint8_t *scratch, uint32_t item) {
    Vector128 zeros = {{0, 0, 0, 0}};
    ((Vector128 *)(scratch + job->coefficients))[item] = zeros;
}

/* The symbol that `first` starts with, under the length of its code, which is above `passed`. */
HOST_AND_DEVICE uint32_t search_code(const DecodeCode *code, int first, int passed) {
    while (passed < DECODE_CODE_BITS - 1 && first >= code->limit[passed])
        passed++;
    int place = (first >> (DECODE_CODE_BITS - 1 - passed)) + code->offset[passed];
    return (uint32_t)(passed + 1) << 8 | code->symbols[place & 255];
}

/* An item is one entry of a code's table: as search_code gives it, or 0 for a longer code. */
HOST_AND_DEVICE void fill_lookup(const DecodeJob *job, uint8_t *scratch, uint32_t item) {
    const DecodeCode *codes = (const DecodeCode *)decode_part(job, job->codes);
    int first = (uint16_t)(item << (DECODE_CODE_BITS - DECODE_LOOKUP_BITS));
    uint32_t entry = search_code(codes + (item >> DECODE_LOOKUP_BITS), first, 0);
    ((uint16_t *)(scratch + job->lookups))[item] =
        (uint16_t)(entry >> 8 > DECODE_LOOKUP_BITS ? 0 : entry);
}

HOST_AND_DEVICE uint32_t swap_bytes(uint32_t word) {
#ifdef __CUDA_ARCH__
    return __byte_perm(word, 0, 0x0123);
#else
    return __builtin_bswap32(word);
#endif
}

/* The 32 bits from `position` on, the first one highest. One more word follows the last. */
HOST_AND_DEVICE uint32_t peek_word(const uint32_t *words, uint32_t last_word, uint32_t position) {
    words += MIN(position / 32, last_word);
    uint64_t pair = (uint64_t)swap_bytes(words[0]) << 32 | swap_bytes(words[1]);
    return (uint32_t)(pair << position % 32 >> 32);
}

/* The value of `size` bits that `bits` start with. A negative one starts with 0. */
HOST_AND_DEVICE int signed_value(uint32_t bits, int size) {
    int value = (int)(bits >> 1 >> (31 - size));
    return bits >> 31 ? value : value + 1 - (1 << size);
}

/* An item is the MCUs from one point to the next. Each turn of the one loop takes one symbol, so
 * that the threads of a warp stay together. Coefficients stay in zigzag order. */
HOST_AND_DEVICE void decode_run(const DecodeJob *job, uint8_t *scratch, uint32_t item) {
    const DecodeCode *codes = (const DecodeCode *)decode_part(job, job->codes);
    const uint32_t *words = (const uint32_t *)decode_part(job, job->bits);
    const uint16_t *lookups = (const uint16_t *)(scratch + job->lookups);
    const uint32_t last_word = job->last_word, codings = job->block_codings;
    const int mcu_blocks = job->mcu_blocks, luma_blocks = job->across * job->down;
    const int interval = job->restart_interval;

    int row = (int)item / job->runs_across, column = (int)item % job->runs_across * job->step;
    int mcus_left = MIN(job->step, job->mcus.width - column);
    int until_restart =
        interval - ((job->mcus.top + row) * job->mcu_columns + job->mcus.left + column) % interval;
    int16_t *block = (int16_t *)(scratch + job->coefficients) +
                     (size_t)(row * job->mcus.width + column) * mcu_blocks * DECODE_BLOCK_SIZE;
    DecodePoint point = ((const DecodePoint *)decode_part(job, job->points))[item];
    uint32_t position = point.position;
    int luma = point.predictors[0], blue = point.predictors[1], red = point.predictors[2];

    for (int in_mcu = 0, at = 0; mcus_left > 0;) {
        uint32_t bits = peek_word(words, last_word, position);
        uint32_t code = (codings >> 2 * in_mcu & 3) * 2 + (at > 0);
        uint32_t entry = lookups[code << DECODE_LOOKUP_BITS | bits >> (32 - DECODE_LOOKUP_BITS)];
        if (entry == 0)
            entry = search_code(codes + code, (int)(bits >> 16), DECODE_LOOKUP_BITS);
        int length = (int)(entry >> 8), zeros = (int)(entry >> 4 & 15), size = (int)(entry & 15);
        int value = signed_value(bits << length, size);
        position += length + size;
        if (at > 0)
            at += size > 0 || zeros == 15 ? zeros : DECODE_BLOCK_SIZE;
        else if (in_mcu < luma_blocks)
            value = luma += value;
        else
            value = in_mcu == luma_blocks ? (blue += value) : (red += value);
        if (value != 0 && at < DECODE_BLOCK_SIZE)
            block[at] = (int16_t)value;
        if (++at < DECODE_BLOCK_SIZE)
            continue;
        at = 0;
        block += DECODE_BLOCK_SIZE;
        if (++in_mcu < mcu_blocks)
            continue;
        in_mcu = 0;
        mcus_left--;
        if (--until_restart == 0) {
            until_restart = interval;
            position = ROUND_UP(position, 8);
            luma = blue = red = 0;
        }
    }
}
