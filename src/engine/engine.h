/* Makes batches: deals samples into the ring's slots, keeps the workers going, and hands finished
 * slots over in order. For one thread at a time. It has no thread of its own, and moves only in the
 * calls below, so a caller loops over engine_poll and engine_wait. */
#pragma once

#include "engine/batch/slot.h"
#include "engine/stages.h"
#include "engine/task.h"
#include "sampler/given_order.h"

typedef struct Engine Engine;

typedef struct {
    bool share_ring;      /* another process will map the ring */
    bool device_finishes; /* leave each view's CoreJob to the consumer's device */
    bool order_is_given;  /* every epoch's order comes through engine_set_order */
    const Host *host;     /* or NULL; borrowed */
} EngineUse;

/* Borrows `settings`. It forks, so call it while the process has one thread and no CUDA. */
Engine *engine_open(const Settings *settings, const EngineUse *use, Error *error);
/* For task_run: each slot that is delivered holds a result or a fault for each row. It borrows both
 * arguments, and takes no seek or order. */
Engine *engine_open_task(const Dataset *dataset, const Task *task, Error *error);
Slot engine_slot(const Engine *engine, uint32_t number);
/* Ends and reaps the workers, and names the bad samples that were passed over. False if a stuck
 * thread is left, which may still use all that the engine borrowed. */
bool engine_close(Engine *engine);
/* That much, but the ring stays until engine_close. */
bool engine_stop(Engine *engine);

RingShape engine_ring_shape(const Engine *engine);
uint8_t *engine_ring_memory(const Engine *engine);
/* The ring's memfd, borrowed; -1 where it is plain memory. */
int engine_ring_fd(const Engine *engine);

/* Appends what `stoker info --json` prints. */
void engine_describe(const Engine *engine, Buffer *json);
/* Batches in that epoch on each rank; -1 where that isn't known ahead. */
int64_t engine_epoch_batches(const Engine *engine, uint64_t epoch);

const Dataset *engine_dataset(const Engine *engine);
const SlotLayout *engine_layout(const Engine *engine);
StageTotals engine_stage_totals(const Engine *engine);

/* Says that the consumer wants one more batch. The engine starts `prefetch` more than are wanted,
 * as far as slots are free. */
void engine_request(Engine *engine);

typedef enum {
    ENGINE_BATCH,   /* the next one, wanted or not yet; its slot is the caller's until released */
    ENGINE_PENDING, /* call engine_wait */
    ENGINE_END,     /* no more, until a seek or a new order */
    ENGINE_FAILED,  /* at this place in the order, after all batches before it; until a seek */
} EngineStatus;

typedef struct {
    uint32_t slot;
    uint64_t offset; /* of its Batch in the ring */
} Delivery;

/* Doesn't wait. With --workers 0 it does some of the work. */
EngineStatus engine_poll(Engine *engine, Delivery *delivery, Error *error);
/* Sleeps until polling is worth while, a signal comes, `other_fd` (or -1) is readable or hung up,
 * or `timeout_ms` (or -1) passes. Returns whether `other_fd` is ready. */
bool engine_wait(Engine *engine, int other_fd, int timeout_ms);
/* From now on engine_wait raises SIGPIPE once nobody reads the pipe `fd`, as a write would. */
void engine_watch_output(Engine *engine, int fd);
void engine_release(Engine *engine, uint32_t slot);

/* These drop every batch not yet delivered, and every request. Delivered slots stay the caller's.
 * After a failure nothing has changed. */
bool engine_seek(Engine *engine, const char *state, Error *error);
bool engine_seek_epoch(Engine *engine, uint64_t epoch, Error *error);

/* As stoker_follow_order and stoker_order_batches. */
bool engine_set_order(Engine *engine, const OrderRequest *request, stoker_order *leftover,
                      Error *error);
int64_t engine_order_batches(const Engine *engine, const OrderRequest *request);
/* As stoker_classes. NULL after an error. */
const int64_t *engine_classes(Engine *engine, int64_t *count, Error *error);
