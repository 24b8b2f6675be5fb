/* The launches of the JPEG decoder. Its work is in core/decode. */
#include <cuda_runtime.h>

#include "core/cuda/decode.cuh"
#include "core/decode/stages.h"

namespace {

template <DecodeStage stage>
__global__ void __launch_bounds__(DECODE_THREADS)
    decode_kernel(const DecodeBatch *__restrict__ batch, uint8_t *__restrict__ scratch,
                  uint8_t *__restrict__ memory) {
    DecodeShare share = decode_share(stage, batch, scratch, memory, blockIdx.x);
    decode_thread(stage, &share, threadIdx.x);
}

template <int stage>
GpuStatus launch_from(const uint32_t *blocks, void **arguments, GpuStream stream) {
    GpuStatus status = GPU_OK;
    if (blocks[stage] > 0)
        status = cudaLaunchKernel(reinterpret_cast<const void *>(decode_kernel<DecodeStage(stage)>),
                                  dim3(blocks[stage]), dim3(DECODE_THREADS), arguments, 0, stream);
    if constexpr (stage + 1 < DECODE_STAGES)
        if (status == GPU_OK)
            status = launch_from<stage + 1>(blocks, arguments, stream);
    return status;
}

} // namespace

GpuStatus launch_decoder(const DecodeBatch *batch, const DecodeBatch *device_batch,
                         uint8_t *scratch, uint8_t *memory, GpuStream stream) {
    void *arguments[] = {&device_batch, &scratch, &memory};
    return launch_from<0>(batch->blocks, arguments, stream);
}
