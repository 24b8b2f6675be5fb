/* Batches as counted references. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "client/handles.h"
#include "ring/tensors.h"

#define SAME_TYPE(name) ((int)STOKER_##name == (int)DTYPE_##name)
static_assert(SAME_TYPE(U8) && SAME_TYPE(F32) && SAME_TYPE(F16) && SAME_TYPE(BF16) &&
                  SAME_TYPE(BOOL) && SAME_TYPE(I8) && SAME_TYPE(I16) && SAME_TYPE(I32) &&
                  SAME_TYPE(I64) && SAME_TYPE(U16) && SAME_TYPE(U32) && SAME_TYPE(U64) &&
                  SAME_TYPE(F64) && (int)STOKER_F64 + 1 == (int)DTYPE_COUNT,
              "the published element types are the ring's");
static_assert((int)STOKER_NAME_SIZE == (int)BATCH_NAME_SIZE &&
                  (int)STOKER_MAX_RANK == (int)TENSOR_MAX_RANK,
              "the published limits are the ring's");

static Loan *loan_create(stoker_loader *loader, const Batch *header) {
    Loan *loan = calloc(1, sizeof *loan + header->tensor_count * sizeof(stoker_tensor));
    if (!loan)
        return NULL;
    loan->view = (stoker_batch){.epoch = header->epoch,
                                .number = header->number,
                                .state = header->state,
                                .tensors = loan->tensors,
                                .tensor_count = header->tensor_count,
                                .rows = header->rows,
                                .ends_epoch = header->ends_epoch};
    loan->loader = loader;
    loan->header = header;
    atomic_init(&loan->references, 1);
    for (uint32_t i = 0; i < header->tensor_count; i++)
        batch_describe_tensor(&loan->tensors[i], &header->tensors[i], loader->link->ring);
    return loan;
}

static size_t size_on_host(const stoker_tensor *tensor) {
    return tensor->device == STOKER_HOST ? ROUND_UP(tensor->size, BATCH_ALIGNMENT) : 0;
}

/* Gives the header and the host tensors memory of their own. */
static bool move_out_of_ring(Loan *loan) {
    uint32_t count = loan->view.tensor_count;
    size_t header_size = offsetof(Batch, tensors) + count * sizeof(BatchTensor);
    size_t start = ROUND_UP(header_size, BATCH_ALIGNMENT);
    size_t size = start;
    for (uint32_t i = 0; i < count; i++)
        size += size_on_host(&loan->tensors[i]);
    loan->copy = aligned_alloc(BATCH_ALIGNMENT, size);
    if (!loan->copy)
        return false;

    loan->header = memcpy(loan->copy, loan->header, header_size);
    loan->view.state = loan->header->state;
    uint8_t *at = (uint8_t *)loan->copy + start;
    for (stoker_tensor *tensor = loan->tensors; tensor < loan->tensors + count; tensor++) {
        if (tensor->device != STOKER_HOST)
            continue;
        tensor->data = memcpy(at, tensor->data, tensor->size);
        at += size_on_host(tensor);
    }
    return true;
}

static Loan *finish_loan(Loan *loan, bool copy_out, Error *error) {
    if (!loan || (copy_out && !move_out_of_ring(loan))) {
        free(loan);
        error_set(error, ERROR_SYSTEM, "out of memory for a batch: release some of those held");
        return NULL;
    }
    atomic_fetch_add(&loan->loader->references, 1);
    return loan;
}

Loan *loan_from_ring(stoker_loader *loader, Arrival arrival, Error *error) {
    Link *link = loader->link;
    bool copy_out = atomic_load(&loader->slots_lent) >= link->shape.lendable;
    Loan *loan = loan_create(loader, (const Batch *)(link->ring + arrival.offset));
    loan = finish_loan(loan, copy_out, error);
    if (!loan || copy_out) {
        loader_return_slot(loader, arrival.slot);
        return loan;
    }
    loan->slot = arrival.slot;
    atomic_fetch_add(&loader->slots_lent, 1);
    return loan;
}

Loan *loan_from_device(stoker_loader *loader, DeviceBatch *staged, Error *error) {
    Link *link = loader->link;
    Loan *loan = loan_create(loader, &staged->header);
    for (uint32_t i = 0; loan && i < loan->view.tensor_count; i++) {
        if (!staged->data[i])
            continue;
        loan->tensors[i].data = staged->data[i];
        loan->tensors[i].device = link->device.ordinal;
    }
    loan = finish_loan(loan, true, error);
    if (!loan)
        return NULL;
    loan->staged = staged;
    for (uint32_t i = 0; link->copies_back && i < loan->view.tensor_count; i++)
        loan->tensors[i].device = STOKER_HOST;
    return loan;
}
