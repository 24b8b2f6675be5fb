#pragma once

#include "core/cuda/runtime.h"

/* As `decode` in a GpuRuntime. */
GpuStatus launch_decoder(const DecodeBatch *batch, const DecodeBatch *device_batch,
                         uint8_t *scratch, uint8_t *memory, GpuStream stream);
