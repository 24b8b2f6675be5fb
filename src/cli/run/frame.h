/* A batch as a frame of the stream: one whole safetensors file. */
#pragma once

#include <stoker/stoker.h>

#include "base/buffer.h"
#include "base/bytes.h"
#include "ring/batch.h"

/* Empty when zeroed, and reusable. Its parts, written in order, are the frame. */
typedef struct {
    Buffer roles; /* the metadata of that name, set once; left out where it is empty */
    Buffer header;
    Bytes parts[1 + BATCH_MAX_TENSORS];
    int part_count;
} Frame;

/* The parts borrow from the batch. NULL makes the end frame. */
void frame_describe(Frame *frame, const stoker_batch *batch);
void frame_free(Frame *frame);
