/* All that the CUDA module exports: the few calls of the CUDA runtime that staging needs, and the
 * kernels of the core and the decoder. It is private to one version of Stoker. The tests fill it
 * with a double. */
#pragma once

#include <stdbool.h>

#include "core/decode/batch.h"
#include "core/job.h"

/* A cudaError_t. */
typedef int GpuStatus;

enum {
    GPU_OK = 0,
    GPU_OUT_OF_MEMORY = 2,
    GPU_NOT_INITIALISED = 3,
    GPU_OLD_DRIVER = 35,
    GPU_NO_DEVICE = 100,
    GPU_NOT_READY = 600,
};

typedef struct CUctx_st *GpuContext;
typedef struct CUstream_st *GpuStream;
typedef struct CUevent_st *GpuEvent;

typedef struct {
    const char *version; /* Stoker's; the one member that never moves */
    const char *(*describe)(GpuStatus status);

    /* These make no context. Versions are 1000 * major + 10 * minor; 0 without a driver. */
    GpuStatus (*count_devices)(int *count);
    GpuStatus (*get_versions)(int *driver, int *runtime);
    GpuStatus (*check_support)(int ordinal);

    /* The calling thread's context, which may be NULL. `use_device` sets the device's primary one.
     */
    GpuStatus (*get_context)(GpuContext *context);
    GpuStatus (*set_context)(GpuContext context);
    GpuStatus (*use_device)(int ordinal);

    /* Page-locked for every context. */
    GpuStatus (*register_host)(void *memory, size_t size);
    GpuStatus (*unregister_host)(void *memory);
    GpuStatus (*allocate_host)(void **memory, size_t size);
    GpuStatus (*free_host)(void *memory);

    /* The stream doesn't wait for the default stream. */
    GpuStatus (*create_stream)(GpuStream *stream);
    GpuStatus (*sync_stream)(GpuStream stream);
    GpuStatus (*destroy_stream)(GpuStream stream);

    GpuStatus (*create_event)(GpuEvent *event);
    GpuStatus (*query_event)(GpuEvent event);
    GpuStatus (*sync_event)(GpuEvent event);
    GpuStatus (*destroy_event)(GpuEvent event);

    /* These are queued on the stream. Device memory is aligned to 256. */
    GpuStatus (*record)(GpuEvent event, GpuStream stream);
    GpuStatus (*wait)(GpuEvent event, GpuStream stream);
    GpuStatus (*allocate)(void **memory, size_t size, GpuStream stream);
    GpuStatus (*free)(void *memory, GpuStream stream);
    GpuStatus (*copy)(void *to, const void *from, size_t size, GpuStream stream);
    /* `job` is on the host, and is read before this returns; the rest is on the device, aligned to
     * 16. The job has at least one element. */
    GpuStatus (*finish)(const CoreJob *job, const CoreJob *device_job, const uint8_t *input,
                        void *output, GpuStream stream);
    /* Likewise for `batch`, which has at least one entry. Its targets lie in `memory`. */
    GpuStatus (*decode)(const DecodeBatch *batch, const DecodeBatch *device_batch, uint8_t *scratch,
                        uint8_t *memory, GpuStream stream);
} GpuRuntime;

#ifdef __cplusplus
extern "C"
#endif
    __attribute__((visibility("default"))) const GpuRuntime *
    stoker_gpu_runtime(void);
