/* What the compute core does to one view of a batch: pixels are normalised, erased, mixed with
 * another row, and cast. All is drawn on the host, and holds no pointer, so every back end reads
 * the same job. This header also compiles as CUDA. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "transform/finish.h"

/* The right and bottom edges lie outside it. Empty when zeroed. */
typedef struct {
    int32_t left, top, right, bottom;
} CoreBox;

typedef struct {
    int32_t height, width; /* what lies beyond these is padding */
    int32_t erased_count;
    CoreBox erased[ERASING_MAX_BOXES]; /* later ones lie on top */
    uint32_t noise_key[2];
} CoreRow;

/* One channel's, of a ViewFinish. */
typedef struct {
    float scale, remainder, bias;
} CoreScale;

/* Followed in memory by a CoreRow for each row. */
typedef struct {
    int32_t rows, channels, height, width;
    DType pixel_type; /* of the input: U8, U16 or F32 */
    DType dtype;      /* of the output: U8, U16, F32, F16 or BF16 */
    Layout layout;    /* of input and output alike */
    bool is_photo;    /* the input is gray or RGB bytes */
    bool has_noise;
    bool is_noise_flat; /* one draw for each box and channel */
    bool mirrors;       /* the partner is the row as far from the other end, not the one before */
    MixKind mix;
    float own_weight, partner_weight; /* for the labels, and with MIX_UP for the pixels */
    CoreBox cut;                      /* MIX_CUT: where the partner shows */
    float smoothing;                  /* of the labels, as in Mixing */
    bool is_multi_label;
    CoreScale scales[LIMIT_BANDS];
    /* An erased element is fill + noise * a normal draw. */
    float fill[LIMIT_BANDS], noise[LIMIT_BANDS];
} CoreJob;

static inline size_t core_job_size(int rows) {
    return sizeof(CoreJob) + (size_t)rows * sizeof(CoreRow);
}

static inline size_t core_row_elements(const CoreJob *job) {
    return (size_t)job->channels * (size_t)job->height * (size_t)job->width;
}

/* The bytes that `input_size` bytes of its pixels become. */
static inline size_t core_output_size(const CoreJob *job, size_t input_size) {
    return input_size / dtype_size(job->pixel_type) * dtype_size(job->dtype);
}
