/* All the coefficients of a JPEG file. */
#pragma once

#include "base/arena.h"
#include "codec/fastjpeg/frame.h"

enum {
    MOST_GRIDS = 4,
    MOST_MCU_BLOCKS = 10,
    /* What baseline JPEG can hold: AC values of this many bits, and DC values of as many and a
       sign. */
    VALUE_BITS = 10,
    /* Unless it has all the bits of so many first coefficients, libjpeg smooths a file's blocks. */
    SMOOTHED_COEFFICIENTS = 10,
};

/* One component's blocks, in whole MCUs. */
typedef struct {
    uint8_t name;
    int across, down;              /* blocks in an MCU */
    int columns, rows;             /* of the blocks that show */
    size_t pitch;                  /* blocks from one row to the next */
    int16_t (*values)[BLOCK_SIZE]; /* in zigzag order */
    uint64_t *nonzero;             /* for each block, a bit for each such AC value */
} BlockGrid;

typedef struct {
    int mcu_columns, mcu_rows;
    int grid_count;
    BlockGrid grids[MOST_GRIDS];
} Coefficients;

/* The number of the block at (x, y) in an MCU. */
static inline size_t block_in_mcu(const BlockGrid *grid, int column, int row, int x, int y) {
    return (row * grid->down + y) * grid->pitch + column * grid->across + x;
}
