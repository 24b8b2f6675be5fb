/* The header of NumPy's .npy files. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "base/tensor.h"

/* How a file stores one array. */
typedef struct {
    DType dtype;
    bool is_big_endian, is_column_major;
    int rank; /* at least 1 */
    int64_t shape[TENSOR_MAX_RANK];
    uint64_t data_offset;
} ArrayHeader;

bool npy_fits(Bytes head);
/* `head` is the start of a file that fits. Errors give the cause alone. */
bool npy_read_header(Bytes head, ArrayHeader *header, Error *error);

enum { NPY_WRITTEN_HEADER_SIZE = 128 };

/* For a row-major array of two or three axes, each under 2^31. `header`'s offset isn't used. */
void npy_write_header(const ArrayHeader *header, uint8_t out[NPY_WRITTEN_HEADER_SIZE]);
