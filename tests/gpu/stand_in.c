/* The double as a CUDA module, for end-to-end tests. GPU_DOUBLE_* variables write its script, and
 * it reports on standard error at the end. */
#include <stdio.h>
#include <stdlib.h>

#include "gpu/double.h"

static const GpuRuntime *runtime;

static int variable(const char *name, int otherwise) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

const GpuRuntime *stoker_gpu_runtime(void) {
    if (!runtime)
        runtime = double_start((DoubleScript){
            .driver_version = variable("GPU_DOUBLE_DRIVER", 13000),
            .device_count = variable("GPU_DOUBLE_COUNT", 1),
            .count_status = variable("GPU_DOUBLE_COUNT_STATUS", GPU_OK),
            .support_status = variable("GPU_DOUBLE_SUPPORT_STATUS", GPU_OK),
            .register_status = variable("GPU_DOUBLE_REGISTER_STATUS", GPU_OK),
            .failing_call = variable("GPU_DOUBLE_FAILING_CALL", 0),
            .keeps_failing = true,
            .is_idle = variable("GPU_DOUBLE_IDLE", 0),
        });
    return runtime;
}

/* What a consumer does to read device memory: a copy on the default stream. */
__attribute__((visibility("default"))) void stand_in_read(void *to, const void *from, size_t size);

void stand_in_read(void *to, const void *from, size_t size) {
    runtime->use_device(0);
    runtime->copy(to, from, size, NULL);
}

__attribute__((destructor)) static void report(void) {
    const DoubleRecord *record = double_record();
    if (record->calls)
        fprintf(
            stderr, "double: launches=%d uploaded=%zu live=%d fault=%s decoded=%zu allocated=%zu\n",
            record->launches, record->bytes_to_device, record->live_objects,
            record->faults ? record->fault : "none", record->decoded_rows, record->device_bytes);
}
