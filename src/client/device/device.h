/* The last leg: ring -> pin -> copy -> compute core -> consumer. The copy and the core are stages
 * on their own CUDA streams, each of which tells the next by an event. No host thread is started,
 * nothing waits on the whole device, and the caller's current CUDA context is left as it was.
 *
 * A Device is for one thread at a time, any thread. After a CUDA call has failed, every function
 * that can fail gives that same error; releasing, stopping and closing still work. */
#pragma once

#include "base/error.h"
#include "ring/batch.h"

typedef enum {
    DEVICE_UNUSED,
    DEVICE_PINS,     /* batches stay in the ring, which is page-locked */
    DEVICE_FINISHES, /* batches go to the device: set EngineUse.device_finishes */
} DeviceUse;

typedef struct {
    DeviceUse use;
    int ordinal;
} DeviceChoice;

typedef struct {
    const char *device; /* --device: "cpu" or NULL, "cuda", "cuda:N", "auto" */
    bool pin_memory;
    int local_rank;
    /* Ask a short-lived child, so that this process may still fork. It must have one thread. */
    bool before_fork;
} DeviceRequest;

/* Without a usable GPU, "cuda" fails and says why, "auto" takes the CPU, and pinning gives a
 * notice. Nothing is loaded for plain "cpu". */
bool device_choose(const DeviceRequest *request, DeviceChoice *choice, Error *error);

/* How many GPUs there are; 0, with the reason in one line, if none can be used. */
int device_count(bool before_fork, Error *reason);

typedef struct Device Device;

/* A cudaStream_t. As in DLPack, 1 is the legacy default stream (as is 0), 2 the per-thread one. */
typedef uintptr_t DeviceStream;

/* Page-locks the ring's fixed part in place. If that is refused it gives a notice and goes on.
 * `choice.use` is not DEVICE_UNUSED. The ring must stay mapped until device_stop. */
Device *device_open(DeviceChoice choice, uint8_t *ring, RingShape shape, Error *error);
/* Waits for all work that reads the ring, and unlocks it; every slot is the caller's again. Batches
 * not yet released stay valid, and may still be taken. It may be called twice. */
void device_stop(Device *device);
/* Stops, and frees everything, batches that were never released too. Takes NULL. */
void device_close(Device *device);

/* How many batches to keep submitted beyond the one that the consumer has. */
enum { DEVICE_AHEAD = 2 };

typedef struct {
    /* The ring's, but finished tensors have their final `dtype` and `size`, and no `job_offset`. */
    Batch header;
    void *data[BATCH_MAX_TENSORS]; /* device memory; NULL only for a tensor that stayed behind */
} DeviceBatch;

/* DEVICE_FINISHES. Queues the copy and the core for `batch`, which lies in `slot`, without waiting
 * for either. `stays[i]` keeps tensor i (text, say) off the device, unless it has a job; with NULL
 * all travel. The slot is in use until device_reclaim returns it, or after a failure device_stop.
 * Memory comes from a fixed pool. While the consumer holds all of that, a batch gets memory of its
 * own, so any number may be held. */
DeviceBatch *device_submit(Device *device, uint32_t slot, const Batch *batch, const bool *stays,
                           Error *error);
/* Makes work queued on `stream` from now on wait for the batch. Once for each reading stream. */
bool device_take(Device *device, DeviceBatch *batch, DeviceStream stream, Error *error);
/* For the batch submitted last. Queues a copy of its results into page-locked memory of the pool,
 * and points `data` there. The host may read them from device_await until the release. */
bool device_copy_back(Device *device, DeviceBatch *batch, Error *error);
bool device_await(Device *device, DeviceBatch *batch, Error *error);
/* Ends the batch. Its memory is reused only after the work now queued on each of `streams`. A batch
 * that was never taken, as after a seek, needs none. A failure shows in the next call. */
void device_release(Device *device, DeviceBatch *batch, const DeviceStream *streams, size_t count);

/* DEVICE_PINS. Whether the tensor lies in page-locked memory. */
bool device_has_pinned(const Device *device, const BatchTensor *tensor);
/* The consumer is done with `slot`, but for the work now queued on `streams`; device_reclaim
 * returns the slot after that. Does nothing once stopped. A failure shows in the next call. */
void device_release_slot(Device *device, uint32_t slot, const DeviceStream *streams, size_t count);

enum { DEVICE_NO_SLOT = -1 };

/* Gives a slot that the device has finished with, for the engine to fill again, or DEVICE_NO_SLOT.
 * With `wait` that means none is in use; do wait before sleeping on an engine that has no slot. */
bool device_reclaim(Device *device, bool wait, int *slot, Error *error);

typedef struct {
    int slots;     /* not yet reclaimed */
    int copying;   /* batches in the copy stage */
    int finishing; /* in the core */
    int ready;     /* finished, and not yet released */
} DeviceLoad;

bool device_load(Device *device, DeviceLoad *load, Error *error);
