/* A finished batch as it lies in the ring: all that the engine and a consumer both read. It holds
 * no pointer; offsets count from the start of the ring. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/tensor.h"

enum { BATCH_MAX_TENSORS = 224, BATCH_NAME_SIZE = 64, BATCH_STATE_SIZE = 96 };
enum { BATCH_ALIGNMENT = 64 };

/* Row-major without gaps, aligned to BATCH_ALIGNMENT, and named as in the stream. */
typedef struct {
    char name[BATCH_NAME_SIZE];
    DType dtype;
    int32_t rank;
    int64_t shape[TENSOR_MAX_RANK];
    uint64_t offset, size;
    uint64_t job_offset; /* not 0: pixels that the CoreJob there is still to finish */
} BatchTensor;

typedef struct {
    uint64_t epoch, number;
    uint32_t rows;
    bool ends_epoch;
    char state[BATCH_STATE_SIZE];
    uint64_t parcels_offset; /* not 0: a DecodeBatch, which makes some rows of the images */
    uint32_t tensor_count;
    BatchTensor tensors[BATCH_MAX_TENSORS];
} Batch;

/* The ring is one mapping. Its first `fixed_size` bytes hold every tensor whose size is known
 * before the run, and may be page-locked. The rest is sparse address space, for the others. */
typedef struct {
    uint64_t size, fixed_size;
    uint32_t slot_count;
    uint32_t lendable; /* slots that a consumer may hold while the engine still makes progress */
} RingShape;
