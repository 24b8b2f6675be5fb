/* What the headers of a baseline JPEG file say. */
#pragma once

#include "base/image.h"
#include "codec/jpeg/segments.h"

enum {
    BLOCK_SIDE = 8,
    BLOCK_SIZE = BLOCK_SIDE * BLOCK_SIDE,
    MAX_COMPONENTS = 3,
    MAX_MCU_BLOCKS = 6,
};

/* The tables that code one or more components. */
typedef struct {
    CodeSpec dc, ac;
} CodingSpec;

typedef struct {
    int across, down;         /* blocks in an MCU */
    int first_block;          /* of those in an MCU */
    const uint8_t *quantiser; /* in zigzag order */
} Component;

/* Borrows from the file. The first component is luma, and the only one with several blocks. */
typedef struct {
    int width, height;
    int component_count;
    Component components[MAX_COMPONENTS];
    int mcu_columns, mcu_rows, mcu_blocks;
    int restart_interval; /* in MCUs; all of them where the file has no restart markers */
    int coding_count;
    CodingSpec codings[MAX_COMPONENTS];
    uint8_t block_coding[MAX_MCU_BLOCKS]; /* for each block of an MCU */
    Bytes scan;                           /* from the first coded byte to the end of the file */
} JpegFrame;

/* False unless it is one interleaved scan of gray, or of YCbCr as 4:4:4, 4:2:2 or 4:2:0. */
bool frame_parse(JpegFrame *frame, Bytes file);
