/* A double of the CUDA runtime. Device memory is host memory, and queued work runs as late as the
 * stream rules allow: only when the host waits for it, or for something that waits for it. So a
 * missing wait shows as wrong bytes. One a process, for one thread at a time. */
#pragma once

#include "core/cuda/runtime.h"

/* Streams are numbered as they are created, after the default stream's 0. */
typedef struct {
    int waiter, awaited;
} DoubleWait;

typedef struct {
    int driver_version, device_count;
    GpuStatus count_status, support_status, register_status;
    /* Calls are counted from 1, between get_context and set_context: Stoker's, not a consumer's. */
    int failing_call;
    bool keeps_failing;
    bool drops_wait; /* such waits of one stream for another are ignored */
    DoubleWait dropped_wait;
    bool drops_host_waits; /* every event seems to have passed */
    bool is_idle;          /* kernels and copies do nothing, so that the host alone can be timed */
} DoubleScript;

typedef struct {
    int calls, host_waits, allocations, host_allocations, launches;
    int live_objects;  /* streams, events, memory and locked ranges */
    int faults;        /* uses that CUDA forbids, or that would make it stall */
    const char *fault; /* the first */
    size_t bytes_to_device, decoded_rows, device_bytes; /* the last is all that was allocated */
} DoubleRecord;

/* Forgets everything, and starts again. */
const GpuRuntime *double_start(DoubleScript script);
const DoubleRecord *double_record(void);
