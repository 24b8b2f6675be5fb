/* One pass over a data set by the engine's workers, for a command that makes no batches. It has the
 * timeout, crash isolation and read-ahead of any run. */
#pragma once

#include "engine/dataset.h"
#include "sample/pixels.h"
#include "sampler/order.h"

/* One sample, read and parsed but not decoded. All of it lasts for one call. */
typedef struct {
    const Dataset *dataset;
    uint64_t position; /* from 0; also the sample's index, but for a stream or an order */
    const StoredSample *stored;
    Datum *data;
    const Decoders *decoders;
    void *state; /* this thread's, from Task.start_thread */
    Arena *arena;
} TaskItem;

typedef struct {
    /* In a worker, which may be another process: only what it appends to `result` comes back.
     * ERROR_DATA marks the sample bad; other errors end the task. */
    bool (*work)(const TaskItem *item, Buffer *result, Error *error);
    /* On the calling thread, in order. For a bad sample `fault` names it and gives the cause. */
    bool (*collect)(void *context, uint64_t position, Bytes result, const Error *fault,
                    Error *error);
    void *context;
    /* Optional, on each worker thread. */
    void *(*start_thread)(const Dataset *dataset);
    void (*stop_thread)(void *state);
    const Order *order;   /* optional: one pass of its epoch 0, in place of the stored order */
    bool shuffles_stream; /* as epoch 0 on one rank would */
} Task;

/* The number of samples; 0 for a stream. */
uint64_t task_length(const Dataset *dataset, const Task *task);

/* For `work`, once the item's decoders are open. Replaces each field that field_is_transformed by
 * its first view, with the draws that the sample gets in epoch 0 of a run in order. Pixels are
 * interleaved: bytes for photos, and else of the field's type. */
bool task_transform(const TaskItem *item, Error *error);
