#include "kernel/store.h"

#include "kernel/kernels.h"

/* Streaming pays only for whole cache lines. */
bool store_should_stream(const Store *store, size_t width, size_t height, size_t channels) {
    size_t plane_row = width * dtype_size(store->dtype);
    return store->is_final && store->dtype != DTYPE_U8 &&
           ((uintptr_t)store->destination | plane_row) % CACHE_LINE == 0 &&
           plane_row * height * channels >= LEAST_STREAMED_BYTES;
}
