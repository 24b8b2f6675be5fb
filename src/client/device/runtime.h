/* Between module_search.c, which finds the CUDA module, and the code that drives it. */
#pragma once

#include "client/device/device.h"
#include "core/cuda/runtime.h"

/* The module stays loaded, since CUDA leaves handlers for the end of the process. */
const GpuRuntime *device_load_runtime(Error *error);

Device *device_open_on(const GpuRuntime *gpu, DeviceChoice choice, uint8_t *ring, RingShape shape,
                       Error *error);
