/* Tensors as DLPack. */
#include <dlpack/dlpack.h>
#include <stdlib.h>

#include "client/handles.h"

enum { DL_BOOL = 6 }; /* kDLBool, which headers before 0.8 lack */

static const uint8_t TYPE_CODES[DTYPE_COUNT] = {
    [DTYPE_U8] = kDLUInt,   [DTYPE_U16] = kDLUInt,  [DTYPE_U32] = kDLUInt,
    [DTYPE_U64] = kDLUInt,  [DTYPE_I8] = kDLInt,    [DTYPE_I16] = kDLInt,
    [DTYPE_I32] = kDLInt,   [DTYPE_I64] = kDLInt,   [DTYPE_F16] = kDLFloat,
    [DTYPE_F32] = kDLFloat, [DTYPE_F64] = kDLFloat, [DTYPE_BF16] = kDLBfloat,
    [DTYPE_BOOL] = DL_BOOL,
};

typedef struct {
    DLManagedTensor managed;
    int64_t shape[STOKER_MAX_RANK], strides[STOKER_MAX_RANK];
} Export;

static void delete_export(DLManagedTensor *managed) {
    stoker_batch_release(managed->manager_ctx);
    free(managed);
}

DLManagedTensor *stoker_batch_dlpack(stoker_batch *batch, const stoker_tensor *tensor) {
    Export *export = malloc(sizeof *export);
    if (!export)
        return NULL;
    int64_t stride = 1;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        export->shape[axis] = tensor->shape[axis];
        export->strides[axis] = stride;
        stride *= tensor->shape[axis];
    }
    /* Pinned memory goes as kDLCPU too: several frameworks refuse kDLCUDAHost. */
    bool on_host = tensor->device == STOKER_HOST;
    export->managed = (DLManagedTensor){
        .dl_tensor = {.data = tensor->data,
                      .device = {on_host ? kDLCPU : kDLCUDA, on_host ? 0 : tensor->device},
                      .ndim = tensor->rank,
                      .dtype = {TYPE_CODES[tensor->dtype], 8 * dtype_size((DType)tensor->dtype), 1},
                      .shape = export->shape,
                      .strides = export->strides},
        .manager_ctx = batch,
        .deleter = delete_export};
    stoker_batch_retain(batch);
    return &export->managed;
}
