/* Files that hold one array: NumPy's .npy and MNIST's IDX, plain or compressed. */
#pragma once

#include "base/buffer.h"
#include "base/npy.h"
#include "io/timeout.h"

typedef struct {
    ArrayHeader header; /* its first axis counts the rows */
    uint64_t row_size;
    uint64_t head_hash;
    /* The whole file, with its rows in order, and ARENA_SLACK behind it. It is empty where the rows
     * can be read from the file as it is. */
    Buffer loaded;
} ArrayFile;

bool idx_fits(Bytes head);

/* Errors name the file. Free `loaded` after a failure too. */
bool array_file_open(const char *path, Timeout timeout, bool must_load, ArrayFile *array,
                     Error *error);

/* Copies elements, reversing the bytes of each if the array is big-endian. */
void array_to_host(const ArrayFile *array, Bytes elements, void *out);
