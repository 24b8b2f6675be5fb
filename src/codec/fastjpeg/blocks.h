/* Decodes a rectangle of MCUs into planes, from known points. */
#pragma once

#include "codec/fastjpeg/planes.h"
#include "codec/fastjpeg/steps.h"
#include "codec/fastjpeg/stream.h"

enum {
    BLOCK_LANES = 5,
    MAX_JOB_BLOCKS = 192, /* and so the most between two points */
    /* A lane may overshoot its job by a round, and rests behind that when there is none. */
    LANE_BLOCKS = MAX_JOB_BLOCKS + 5,
    LANE_SIZE = LANE_BLOCKS * BLOCK_SIZE,
};

typedef struct {
    uint64_t bits;       /* the stream's next bits, then a 1, then as many zeros as were taken */
    const uint8_t *from; /* the byte at which `bits` was loaded */
    size_t at, end;      /* coefficients from the job's start */
} Lane;

/* Zeroed at first. */
typedef struct {
    _Alignas(64) int16_t coefficients[BLOCK_LANES][LANE_SIZE]; /* zero between jobs */
    uint16_t selectors[LANE_SIZE];
    uint8_t block_coding[LANE_BLOCKS + MAX_MCU_BLOCKS];
    Lane lanes[BLOCK_LANES];
    ValueSteps table;
    const JpegFrame *frame;
    const Coding *codings;
} BlockDecoder;

typedef struct {
    const BitStream *stream;
    PointGrid grid; /* known for the rows of `mcus` */
    Rect mcus;
    const Plane *planes; /* each one's blocks are within `mcus` */
    InverseDct *inverse_dct;
} BlockRequest;

/* Call it whenever the codings, or which blocks use them, have changed. Borrows both. */
void blocks_prepare(BlockDecoder *decoder, const JpegFrame *frame, const Coding *codings,
                    bool narrow);

/* Overruns go unnoticed here, so the locator must have passed these MCUs at some time. Wrong points
 * give wrong pixels, but no bad access. False for irregular data. */
bool blocks_decode(BlockDecoder *decoder, const BlockRequest *request);
