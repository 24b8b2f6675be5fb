/* One pass over every sample of a source, on threads, for commands that make no batches. */
#pragma once

#include "engine/dataset.h"
#include "engine/sample_read.h"
#include "sampler/order.h"

/* One sample, read and parsed but not decoded. All of it lasts for one call. */
typedef struct {
    uint64_t position; /* from 0; also the sample's index, but for a stream or an order */
    const Sample *sample;
    int thread;                      /* below sweep_threads */
    Decoder *decoder, *mask_decoder; /* the second is NULL without masks */
    const SampleRead *read;
    Arena *arena;
} SweepItem;

typedef struct {
    /* On any thread. Appends to `result`. ERROR_DATA marks the sample bad; other errors end all. */
    bool (*work)(void *context, const SweepItem *item, Buffer *result, Error *error);
    /* On the calling thread, in order. For a bad sample `fault` names it and gives the cause. */
    bool (*collect)(void *context, uint64_t position, Bytes result, const Error *fault,
                    Error *error);
    void *context;
    const Order *order;   /* optional: one pass of its epoch 0, in place of the stored order */
    bool shuffles_stream; /* as epoch 0 on one rank would */
} Sweep;

int sweep_threads(const Settings *settings);
/* The number of samples; 0 for a stream. */
uint64_t sweep_length(const Dataset *dataset, const Sweep *sweep);
bool sweep_run(const Dataset *dataset, const Sweep *sweep, Error *error);

/* Opens the item's image, encoded or not, in its decoder. */
bool sweep_open_image(const SweepItem *item, Error *error);

/* The two below need the image open. What they give lasts as long as the item. */
bool sweep_read_mask(const SweepItem *item, Image *mask, Error *error);

typedef struct {
    Image first_view;
    const Box *boxes;
    size_t box_count;
} Transformed;

/* With the draws that the sample gets in epoch 0 of a run in order. The plan must give interleaved
 * U8 pixels, and `boxes` are in the image's pixels. */
bool sweep_transform(const Dataset *dataset, const SweepItem *item, const Box *boxes,
                     size_t box_count, Transformed *result, Error *error);
