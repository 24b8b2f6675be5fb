/* Batches as counted references. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "client/loader.h"

enum { TENSOR_ALIGNMENT = 64 };

#define SAME_TYPE(name) ((int)STOKER_##name == (int)DTYPE_##name)
static_assert(SAME_TYPE(U8) && SAME_TYPE(F32) && SAME_TYPE(F16) && SAME_TYPE(BF16) &&
                  SAME_TYPE(BOOL) && SAME_TYPE(I8) && SAME_TYPE(I16) && SAME_TYPE(I32) &&
                  SAME_TYPE(I64) && SAME_TYPE(U16) && SAME_TYPE(U32) && SAME_TYPE(U64) &&
                  SAME_TYPE(F64) && (int)STOKER_F64 + 1 == (int)DTYPE_COUNT,
              "the published element types are the ring's");
static_assert((int)STOKER_NAME_SIZE == (int)BATCH_NAME_SIZE &&
                  (int)STOKER_MAX_RANK == (int)TENSOR_MAX_RANK,
              "the published limits are the ring's");

static void describe_tensor(stoker_tensor *tensor, const BatchTensor *stored, uint8_t *ring) {
    memcpy(tensor->name, stored->name, strnlen(stored->name, sizeof tensor->name - 1));
    tensor->data = ring + stored->offset;
    tensor->size = stored->size;
    tensor->dtype = (stoker_dtype)stored->dtype;
    tensor->device = STOKER_HOST;
    tensor->rank = stored->rank;
    memcpy(tensor->shape, stored->shape, stored->rank * sizeof *tensor->shape);
}

static bool move_out_of_ring(Loan *loan) {
    uint32_t count = loan->header->tensor_count;
    size_t header_size = offsetof(Batch, tensors) + count * sizeof(BatchTensor);
    size_t size = ROUND_UP(header_size, TENSOR_ALIGNMENT);
    for (uint32_t i = 0; i < count; i++)
        size += ROUND_UP(loan->tensors[i].size, TENSOR_ALIGNMENT);
    uint8_t *at = aligned_alloc(TENSOR_ALIGNMENT, size);
    if (!at)
        return false;

    loan->copy = at;
    loan->header = memcpy(at, loan->header, header_size);
    at += ROUND_UP(header_size, TENSOR_ALIGNMENT);
    for (stoker_tensor *tensor = loan->tensors; tensor < loan->tensors + count; tensor++) {
        tensor->data = memcpy(at, tensor->data, tensor->size);
        at += ROUND_UP(tensor->size, TENSOR_ALIGNMENT);
    }
    return true;
}

Loan *loan_create(stoker_loader *loader, Arrival arrival, bool copy_out, Error *error) {
    uint8_t *ring = loader->link->ring;
    const Batch *header = (const Batch *)(ring + arrival.offset);
    Loan *loan = calloc(1, sizeof *loan + header->tensor_count * sizeof(stoker_tensor));
    if (loan) {
        loan->header = header;
        for (uint32_t i = 0; i < header->tensor_count; i++)
            describe_tensor(&loan->tensors[i], &header->tensors[i], ring);
    }
    if (!loan || (copy_out && !move_out_of_ring(loan))) {
        free(loan);
        atomic_store(&loader->released[arrival.slot], true);
        error_set(error, ERROR_SYSTEM, "out of memory for a batch: release some of those held");
        return NULL;
    }
    if (copy_out)
        atomic_store(&loader->released[arrival.slot], true);

    header = loan->header;
    loan->view = (stoker_batch){.epoch = header->epoch,
                                .number = header->number,
                                .state = header->state,
                                .tensors = loan->tensors,
                                .tensor_count = header->tensor_count,
                                .rows = header->rows,
                                .ends_epoch = header->ends_epoch};
    loan->loader = loader;
    loan->slot = arrival.slot;
    atomic_init(&loan->references, 1);
    atomic_fetch_add(&loader->references, 1);
    return loan;
}

const stoker_tensor *stoker_batch_find(const stoker_batch *batch, const char *name) {
    for (uint32_t i = 0; i < batch->tensor_count; i++)
        if (strcmp(batch->tensors[i].name, name) == 0)
            return &batch->tensors[i];
    return NULL;
}

void stoker_batch_retain(stoker_batch *batch) {
    atomic_fetch_add(&((Loan *)batch)->references, 1);
}

void stoker_batch_release(stoker_batch *batch) {
    Loan *loan = (Loan *)batch;
    if (!loan || atomic_fetch_sub(&loan->references, 1) > 1)
        return;
    if (!loan->copy)
        atomic_store(&loan->loader->released[loan->slot], true);
    loader_release(loan->loader);
    free(loan->copy);
    free(loan);
}
