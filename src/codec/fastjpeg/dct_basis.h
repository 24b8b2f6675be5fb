/* What the inverse DCTs of every vector width share. */
#pragma once

#include "codec/fastjpeg/dct_constants.h"
#include "codec/fastjpeg/planes.h"
#include "codec/fastjpeg/vector.h"

enum { BLOCKS = sizeof(Vector) / 16 }; /* that are transformed together */

static const uint8_t ZIGZAG[BLOCK_SIDE][BLOCK_SIDE] = ZIGZAG_PLACES;

/* What each row adds to a column's first four results. The last four have odd rows negated. */
static const int16_t BASIS[4][BLOCK_SIDE] = {
    {1 << SCALE_BITS, C1_501 - C0_899 + C1_175 - C0_390, C0_541 + C0_765, C1_175, 1 << SCALE_BITS,
     C1_175 - C0_390, C0_541, C1_175 - C0_899},
    {1 << SCALE_BITS, C1_175, C0_541, C3_072 - C2_562 + C1_175 - C1_961, -(1 << SCALE_BITS),
     C1_175 - C2_562, C0_541 - C1_847, C1_175 - C1_961},
    {1 << SCALE_BITS, C1_175 - C0_390, -C0_541, C1_175 - C2_562, -(1 << SCALE_BITS),
     C2_053 - C2_562 + C1_175 - C0_390, C1_847 - C0_541, C1_175},
    {1 << SCALE_BITS, C1_175 - C0_899, -C0_541 - C0_765, C1_175 - C1_961, 1 << SCALE_BITS, C1_175,
     -C0_541, C0_298 - C0_899 + C1_175 - C1_961},
};

/* Past the run's end, its last block again. */
INLINE const int16_t *block_of_run(const BlockRun *run, int block) {
    block = MIN(block, run->count - 1);
    return run->coefficients + (block >> (run->across - 1)) * run->mcu_size +
           (block & (run->across - 1)) * BLOCK_SIZE;
}
