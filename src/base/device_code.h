/* Marks a function in a header that is compiled both as C and as CUDA. */
#pragma once

#ifdef __CUDACC__
#define HOST_AND_DEVICE static __host__ __device__ __forceinline__
#else
#define HOST_AND_DEVICE static inline
#endif

/* Before a loop over an array that a GPU should keep in registers. */
#ifdef __CUDA_ARCH__
#define UNROLL_ON_DEVICE _Pragma("unroll")
#else
#define UNROLL_ON_DEVICE
#endif
