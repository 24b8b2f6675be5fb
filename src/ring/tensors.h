/* A tensor of the ring as stoker.h shows it. */
#pragma once

#include <stoker/stoker.h>
#include <string.h>

#include "ring/batch.h"

/* `tensor` arrives zeroed. */
static inline void batch_describe_tensor(stoker_tensor *tensor, const BatchTensor *stored,
                                         uint8_t *ring) {
    memcpy(tensor->name, stored->name, strnlen(stored->name, sizeof tensor->name - 1));
    tensor->data = ring + stored->offset;
    tensor->size = stored->size;
    tensor->dtype = (stoker_dtype)stored->dtype;
    tensor->device = STOKER_HOST;
    tensor->rank = stored->rank;
    memcpy(tensor->shape, stored->shape, stored->rank * sizeof *tensor->shape);
}
