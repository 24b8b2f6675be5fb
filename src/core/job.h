/* What the compute core does to one view of a batch: U8 pixels are normalised, erased, mixed with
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

/* pixel * (scale + remainder) + bias. The remainder is what a float can't hold of 1 / 255, with
 * which ToTensor alone comes out as exactly pixel / 255; otherwise it is 0. */
typedef struct {
    float scale, remainder, bias;
} CoreScale;

/* Followed in memory by a CoreRow for each row. */
typedef struct {
    int32_t rows, channels, height, width;
    DType dtype;   /* of the output: U8, F32, F16 or BF16 */
    Layout layout; /* of input and output alike */
    CoreScale scales[3];
    float fill[3], noise[3]; /* an erased element is fill + noise * a normal draw */
    bool is_noise_flat;      /* one draw for each box and channel */
    bool mirrors; /* the partner is the row as far from the other end, not the one before */
    MixKind mix;
    float own_weight, partner_weight; /* for the labels, and with MIX_UP for the pixels */
    CoreBox cut;                      /* MIX_CUT: where the partner shows */
    float smoothing;                  /* of the labels, as in Mixing */
    bool is_multi_label;
} CoreJob;

static inline size_t core_job_size(int rows) {
    return sizeof(CoreJob) + (size_t)rows * sizeof(CoreRow);
}

static inline size_t core_row_elements(const CoreJob *job) {
    return (size_t)job->channels * (size_t)job->height * (size_t)job->width;
}
