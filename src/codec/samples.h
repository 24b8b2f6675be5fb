/* Samples of the formats that store them raw. */
#pragma once

#include "base/image.h"

/* Of up to 16 bits, packed from each byte's high end. It may read 3 bytes after the sample. */
static inline unsigned packed_sample(const uint8_t *row, size_t index, int bits) {
    size_t first = index * bits;
    return load_be32(row + first / 8) >> (32 - bits - first % 8) & ((1U << bits) - 1);
}

/* Of an Image's row. */
static inline float sample_value(const uint8_t *row, DType dtype, size_t index) {
    if (dtype == DTYPE_F32)
        return ((const float *)row)[index];
    return dtype == DTYPE_U16 ? ((const uint16_t *)row)[index] : row[index];
}

/* Pillow takes real samples to run from 0 to 255, and cuts off the fraction. */
static inline uint8_t clip_sample(float value) {
    return value > 0 ? (uint8_t)MIN(value, 255) : 0;
}

/* The type that an Image holds such samples in. */
static inline DType sample_image_type(DType stored) {
    return stored == DTYPE_U8 || stored == DTYPE_BOOL ? DTYPE_U8
           : stored == DTYPE_U16                      ? DTYPE_U16
                                                      : DTYPE_F32;
}

/* Numbers in a file, at any alignment. */
typedef struct {
    const uint8_t *first;
    size_t step; /* in bytes */
    DType dtype;
    bool is_big_endian;
} SampleRun;

/* Stores `count` of them in their sample_image_type, `out_step` samples apart. */
void samples_copy(SampleRun run, size_t count, uint8_t *out, size_t out_step);

/* Whether an Image can hold them where they lie. */
bool samples_are_ready(SampleRun run);

/* Makes `count` pixels of a run for each band. They are like `run`, and start at `firsts`. */
void samples_interleave(SampleRun run, const uint8_t *const *firsts, size_t bands, size_t count,
                        uint8_t *out);
