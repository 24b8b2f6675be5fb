/* The functions of stoker.h that take a batch. */
#include <stdlib.h>
#include <string.h>

#include "client/staging.h"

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
    stoker_loader *loader = loan->loader;
    if (loader->staging)
        staging_release(loader->staging, loan);
    else if (!loan->copy)
        atomic_store(&loader->released[loan->slot], true);
    if (!loan->copy)
        atomic_fetch_sub(&loader->slots_lent, 1);
    free(loan->copy);
    free(loan);
    loader_release(loader);
}

stoker_status stoker_batch_use_on(stoker_batch *batch, void *stream, stoker_error *exported) {
    Loan *loan = (Loan *)batch;
    Staging *staging = loan->loader->staging;
    Error error;
    if (staging && !staging_use_on(staging, loan, (DeviceStream)stream, &error))
        return export_error(&error, exported);
    return STOKER_OK;
}
