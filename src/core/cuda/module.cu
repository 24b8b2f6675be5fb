/* The CUDA module: the fused kernel, and the runtime behind a table. The runtime is linked in and
 * hidden, so it shares only the driver and the primary context with the trainer's. */
#include <cuda.h>
#include <cuda_runtime.h>
#include <dlfcn.h>

#include "core/cuda/decode.cuh"
#include "core/cuda/group.h"
#include "core/cuda/runtime.h"

static_assert(GPU_OUT_OF_MEMORY == +cudaErrorMemoryAllocation &&
              GPU_NOT_INITIALISED == +cudaErrorInitializationError &&
              GPU_OLD_DRIVER == +cudaErrorInsufficientDriver &&
              GPU_NO_DEVICE == +cudaErrorNoDevice && GPU_NOT_READY == +cudaErrorNotReady);

namespace {

constexpr unsigned BLOCK_THREADS = 256;
constexpr int MAX_GRID_ROWS = 65535;

template <DType dtype>
__global__ void __launch_bounds__(BLOCK_THREADS)
    finish_kernel(const CoreJob *__restrict__ job, const uint8_t *__restrict__ input,
                  void *__restrict__ output) {
    for (int row = blockIdx.y; row < job->rows; row += gridDim.y)
        finish_group(job, dtype, input, output, row, blockIdx.x * BLOCK_THREADS + threadIdx.x);
}

GpuStatus finish(const CoreJob *job, const CoreJob *device_job, const uint8_t *input, void *output,
                 GpuStream stream) {
    auto kernel = job->dtype == DTYPE_F32    ? finish_kernel<DTYPE_F32>
                  : job->dtype == DTYPE_F16  ? finish_kernel<DTYPE_F16>
                  : job->dtype == DTYPE_BF16 ? finish_kernel<DTYPE_BF16>
                  : job->dtype == DTYPE_U16  ? finish_kernel<DTYPE_U16>
                                             : finish_kernel<DTYPE_U8>;
    /* The kernel counts a row's elements in an int. */
    size_t blocks = (groups_in_row(job) + BLOCK_THREADS - 1) / BLOCK_THREADS;
    if (blocks * BLOCK_THREADS * GROUP_ELEMENTS > INT32_MAX)
        return cudaErrorInvalidValue;
    dim3 grid(blocks, job->rows < MAX_GRID_ROWS ? job->rows : MAX_GRID_ROWS);
    void *arguments[] = {&device_job, &input, &output};
    return cudaLaunchKernel(reinterpret_cast<const void *>(kernel), grid, dim3(BLOCK_THREADS),
                            arguments, 0, stream);
}

GpuStatus get_versions(int *driver, int *runtime) {
    *runtime = CUDART_VERSION;
    return cudaDriverGetVersion(driver);
}

GpuStatus check_support(int ordinal) {
    constexpr int ARCHITECTURES[] = {__CUDA_ARCH_LIST__}; /* rising */
    int major = 0, minor = 0, has_pools = 0;
    cudaError_t status = cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, ordinal);
    if (status == cudaSuccess)
        status = cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, ordinal);
    if (status == cudaSuccess)
        status = cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, ordinal);
    if (status != cudaSuccess)
        return status;
    if (100 * major + 10 * minor < ARCHITECTURES[0])
        return cudaErrorNoKernelImageForDevice;
    return has_pools ? cudaSuccess : cudaErrorNotSupported;
}

/* Only the driver can say that a thread has no context, and leave it so: cudaSetDevice with what
 * cudaGetDevice gave would make a context on GPU 0. The two number their errors alike. */
template <typename Argument> GpuStatus call_driver(const char *name, Argument argument) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver)
        return cudaErrorInsufficientDriver;
    auto function = reinterpret_cast<CUresult (*)(Argument)>(dlsym(driver, name));
    GpuStatus status = function ? +function(argument) : +cudaErrorInsufficientDriver;
    dlclose(driver);
    return status;
}

/* Counting loads and starts the driver, which only a child may have done so far. */
GpuStatus get_context(GpuContext *context) {
    int count = 0;
    GpuStatus status = cudaGetDeviceCount(&count);
    return status != GPU_OK ? status : call_driver("cuCtxGetCurrent", context);
}

#define CALL(parameters, call) [] parameters -> GpuStatus { return call; }

constexpr GpuRuntime RUNTIME = {
    .version = STOKER_BUILD_VERSION,
    .describe = [](GpuStatus status) { return cudaGetErrorString(cudaError_t(status)); },
    .count_devices = CALL((int *count), cudaGetDeviceCount(count)),
    .get_versions = get_versions,
    .check_support = check_support,
    .get_context = get_context,
    .set_context = CALL((GpuContext context), call_driver("cuCtxSetCurrent", context)),
    .use_device = CALL((int ordinal), cudaSetDevice(ordinal)),
    .register_host =
        CALL((void *memory, size_t size), cudaHostRegister(memory, size, cudaHostRegisterPortable)),
    .unregister_host = CALL((void *memory), cudaHostUnregister(memory)),
    .allocate_host =
        CALL((void **memory, size_t size), cudaHostAlloc(memory, size, cudaHostAllocPortable)),
    .free_host = CALL((void *memory), cudaFreeHost(memory)),
    .create_stream =
        CALL((GpuStream * stream), cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking)),
    .sync_stream = CALL((GpuStream stream), cudaStreamSynchronize(stream)),
    .destroy_stream = CALL((GpuStream stream), cudaStreamDestroy(stream)),
    /* A host that waits should sleep, and leave its CPU to the workers. */
    .create_event =
        CALL((GpuEvent * event),
             cudaEventCreateWithFlags(event, cudaEventDisableTiming | cudaEventBlockingSync)),
    .query_event = CALL((GpuEvent event), cudaEventQuery(event)),
    .sync_event = CALL((GpuEvent event), cudaEventSynchronize(event)),
    .destroy_event = CALL((GpuEvent event), cudaEventDestroy(event)),
    .record = CALL((GpuEvent event, GpuStream stream), cudaEventRecord(event, stream)),
    .wait = CALL((GpuEvent event, GpuStream stream), cudaStreamWaitEvent(stream, event, 0)),
    .allocate =
        CALL((void **memory, size_t size, GpuStream stream), cudaMallocAsync(memory, size, stream)),
    .free = CALL((void *memory, GpuStream stream), cudaFreeAsync(memory, stream)),
    .copy = CALL((void *to, const void *from, size_t size, GpuStream stream),
                 cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream)),
    .finish = finish,
    .decode = launch_decoder,
};

} // namespace

const GpuRuntime *stoker_gpu_runtime(void) {
    return &RUNTIME;
}
