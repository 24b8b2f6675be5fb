/* A scan's coded bits, without byte stuffing or markers, and the points at which to enter them. */
#pragma once

#include "codec/fastjpeg/frame.h"

enum {
    POINT_POSITION_BITS = 28,
    POINT_DC_BITS = 12,
    POINT_DC_BIAS = 1 << (POINT_DC_BITS - 1),
    STREAM_MAX_BYTES = 1 << (POINT_POSITION_BITS - 3),
    /* The decoding loops check no bounds, but can't run further than this past the end. */
    STREAM_PADDING = 64 << 10,
};

/* Empty when zeroed. */
typedef struct {
    Buffer bytes;
    Buffer starts; /* uint32_t: the bit at which each restart interval starts, and the last ends */
} BitStream;

/* False unless the scan has its restart markers in order, then an end marker, and no other. */
bool stream_load(BitStream *stream, const JpegFrame *frame);

static inline uint32_t stream_interval_start(const BitStream *stream, int interval) {
    return ((const uint32_t *)stream->starts.data)[interval];
}

static inline uint64_t load_be64(const uint8_t *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return __builtin_bswap64(word);
}

/* At least 57 bits from `position` on, the first one highest. */
static inline uint64_t peek_bits(const uint8_t *bytes, uint32_t position) {
    return load_be64(bytes + (position >> 3)) << (position & 7);
}

/* All that is needed to start decoding at an MCU: its position in the stream, in the low bits, and
 * each component's DC predictor, plus POINT_DC_BIAS, above that. */
typedef uint64_t SeekPoint;

static inline uint32_t point_position(SeekPoint point) {
    return point & ((1U << POINT_POSITION_BITS) - 1);
}

static inline int point_predictor(SeekPoint point, int component) {
    point >>= POINT_POSITION_BITS + POINT_DC_BITS * component;
    return (int)(point & ((1 << POINT_DC_BITS) - 1)) - POINT_DC_BIAS;
}

/* Predictors are 0 where a restart interval starts. */
static inline SeekPoint point_at_restart(uint32_t position) {
    SeekPoint point = position;
    for (int i = 0; i < MAX_COMPONENTS; i++)
        point |= (SeekPoint)POINT_DC_BIAS << (POINT_POSITION_BITS + POINT_DC_BITS * i);
    return point;
}

/* The points at every `step`th MCU of each row, from its first. They need not be aligned. */
typedef struct {
    const uint8_t *points;
    int step;
} PointGrid;
