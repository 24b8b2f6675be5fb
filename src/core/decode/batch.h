/* What crosses the bus for the GPU to decode: a header, an entry for each crop, and the parcels
 * that workers made. It holds no pointer. This header also compiles as CUDA. */
#pragma once

#include <stdint.h>

#include "base/bounds.h"
#include "base/device_code.h"
#include "base/tensor.h"

/* One launch each, in this order. */
typedef enum {
    DECODE_CLEAR,   /* zeroes the coefficients */
    DECODE_TABLES,  /* makes lookup tables of the Huffman codes */
    DECODE_TAPS,    /* makes the weights of the resize */
    DECODE_HUFFMAN, /* decodes a run of MCUs from each point */
    DECODE_IDCT,
    DECODE_COLOR,
    DECODE_FIRST_PASS,
    DECODE_SECOND_PASS, /* also flips, and writes the row */
    DECODE_STAGES,
} DecodeStage;

/* A block of so many threads serves one entry. */
enum { DECODE_THREADS = 128 };

/* A tensor of U8 pixels, which the core finishes afterwards. */
typedef struct {
    uint64_t offset; /* in the batch's device memory; the consumer sets it */
    uint32_t tensor; /* its place in the Batch */
    int32_t height, width;
    Layout layout;
} DecodeTarget;

typedef struct {
    uint64_t parcel; /* from the start of the DecodeBatch */
    uint32_t target, row;
    uint32_t first_blocks[DECODE_STAGES]; /* the sums over the entries before */
} DecodeEntry;

/* Followed in memory by its entries, in the order of targets and rows. A row without one travels as
 * pixels. */
typedef struct {
    uint64_t size;                      /* with the entries and parcels */
    uint64_t most_size, scratch_size;   /* the same in every batch of a run */
    uint32_t target_count, entry_count; /* the first is at least 1 */
    uint32_t blocks[DECODE_STAGES];
    DecodeTarget targets[LIMIT_VIEWS];
} DecodeBatch;

/* The device has room for the parcels of so many batches: one is copied while one is decoded. */
enum { DECODE_INBOXES = 2 };

HOST_AND_DEVICE const DecodeEntry *decode_entries(const DecodeBatch *batch) {
    return (const DecodeEntry *)(batch + 1);
}
