/* Plays engine and consumer around the real staging code, on the double or on a GPU. The engine
 * overwrites each slot as soon as it gets it back, and the consumer never waits for its stream, so
 * anything that is reused too early shows in what the consumer has read. */
#pragma once

#include "client/device/runtime.h"

typedef struct {
    DeviceUse use;
    int batches;
    uint64_t seed;
    int slots;
    int held;          /* batches that the consumer keeps after it has read them */
    int discard_every; /* so many-th batches are released untaken, as by a seek; 0: none */
    bool copies_back;  /* in place of reading on a stream */
    bool same_shapes;  /* and all in the ring's fixed part */
    int stop_after;    /* batches submitted; 0: at the end */
    size_t ballast;    /* bytes that the consumer's stream copies before each read, to lag */
    bool decodes;      /* most rows of the views come as parcels */
} Drill;

typedef struct {
    int right, wrong; /* batches that the consumer read */
    Error error;      /* the staging code's first */
} DrillResult;

/* The streams are created in this order, after the default one. */
enum { DRILL_CONSUMER_STREAM = 1, DRILL_COPY_STREAM, DRILL_CORE_STREAM, DRILL_RELEASE_STREAM };

DrillResult drill_run(const GpuRuntime *gpu, Drill drill);

/* For calls that must not fail: ends the process if one does. */
void drill_require(const GpuRuntime *gpu, GpuStatus status);

/* Shared memory, as the engine's. */
uint8_t *drill_map_ring(size_t size);
