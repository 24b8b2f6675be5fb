/* What stands behind the handles of stoker.h. */
#pragma once

#include <stdatomic.h>

#include "client/link.h"

typedef struct Staging Staging;

enum { LOAN_MAX_STREAMS = 8 };

/* A batch that has been handed out. */
typedef struct Loan {
    stoker_batch view; /* first, so that the two pointers convert */
    atomic_size_t references;
    stoker_loader *loader;
    const Batch *header; /* in the ring, or at the start of `copy` */
    void *copy;          /* NULL while the tensors lie in `slot` */
    uint32_t slot;
    DeviceBatch *staged; /* its part on the device, or NULL */
    DeviceStream streams[LOAN_MAX_STREAMS];
    size_t stream_count;
    struct Loan *earlier; /* in the loader's `scoped` list */
    size_t scope_depth;
    stoker_tensor tensors[];
} Loan;

/* A release only marks its slot, and the loader's own thread tells the engine before it next asks
 * for anything. So releasing takes no lock and no system call, and is safe in a forked child. */
struct stoker_loader {
    Link *link;
    atomic_size_t references; /* one until it is closed, and one for each batch */
    atomic_bool *released;    /* for each slot; NULL until the link is open */
    uint32_t slots_held;      /* received, and not yet returned to the engine */
    atomic_uint slots_lent;   /* those of them that a batch refers to */
    Staging *staging;         /* NULL without a GPU */
    bool requested;           /* the next batch has been asked for */
    char state[BATCH_STATE_SIZE];
    size_t scope_depth;
    Loan *scoped; /* the batches of all open scopes, the latest first */
};

/* Drops a reference, and returns how many are left. */
size_t loader_release(stoker_loader *loader);

/* The link's receive and release, keeping count of the slots. */
stoker_status loader_receive(stoker_loader *loader, int timeout_ms, Arrival *arrival, Error *error);
void loader_return_slot(stoker_loader *loader, uint32_t slot);

/* Lends the batch where it lies, or copies it and returns the slot where the ring would starve. */
Loan *loan_from_ring(stoker_loader *loader, Arrival arrival, Error *error);
/* Copies the tensors that stayed behind. With Link.copies_back the others are on the host too. */
Loan *loan_from_device(stoker_loader *loader, DeviceBatch *staged, Error *error);

void scope_adopt(stoker_loader *loader, Loan *loan);

/* Hands an error to the caller of a public function, who may have passed NULL. */
stoker_status export_error(const Error *error, stoker_error *exported);
