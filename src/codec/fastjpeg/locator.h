/* Finds the point at which each MCU starts, by skipping through the stream without storing values.
 * This is also where irregular data is noticed. */
#pragma once

#include "codec/fastjpeg/steps.h"
#include "codec/fastjpeg/stream.h"

enum {
    LOCATOR_LANES = 7,
    /* States: each coefficient of each block of an MCU, and each way in which a block can end. */
    BLOCK_STATES = 256,
    MCU_STATES = MAX_MCU_BLOCKS * BLOCK_STATES,
    ROUND_STEPS = 3,
    MAX_ROUNDS = 4096, /* of a batch */
    LANE_MARKS = MAX_ROUNDS * ROUND_STEPS + 16,
    TRAIL_ROUNDS = 48,
    TRAIL_SIZE = TRAIL_ROUNDS * ROUND_STEPS + 8,
};

typedef struct {
    SkipSteps table;
    const uint8_t *tables[MCU_STATES];
    uint32_t transitions[MCU_STATES];
    uint32_t cursors[LOCATOR_LANES];
    uint32_t trails[LOCATOR_LANES][TRAIL_SIZE]; /* each lane's cursor before its latest steps */
    uint64_t set_bits[256];                     /* for each byte, the numbers of its set bits */
    int marks_ends[LOCATOR_LANES];
    uint32_t marks[LOCATOR_LANES * LANE_MARKS]; /* where each lane saw blocks start */
    uint32_t path[LOCATOR_LANES * LANE_MARKS];  /* the true ones among them */
    const JpegFrame *frame;
    const Coding *codings;
} Locator;

/* Call it whenever the codings, or which blocks use them, have changed. Borrows both. */
void locator_prepare(Locator *locator, const JpegFrame *frame, const Coding *codings, bool narrow);

/* Fills `points`, which is indexed by MCU and has room for one more, from `first` to `end`.
 * points[first] must be known unless a restart interval starts there. False for irregular data. */
bool locator_run(Locator *locator, const BitStream *stream, SeekPoint *points, int first, int end);
