/* A loader's use of the GPU: it keeps batches on their way to the device, or the ring pinned, and
 * holds the lock that lets any thread release a batch. */
#pragma once

#include "client/handles.h"

/* For a link that is open, and whose `device` is in use. */
Staging *staging_open(stoker_loader *loader, Error *error);
/* Drops the batches not yet handed out, and lets go of the ring unless batches are pinned in it. */
void staging_stop(Staging *staging);
/* Once no batch is left. */
void staging_close(Staging *staging);

/* As LinkMethods.receive, giving the batch. */
stoker_status staging_next(Staging *staging, int timeout_ms, Loan **loan, Error *error);
/* Drops the batches not yet handed out, after a seek. */
void staging_drop(Staging *staging);

bool staging_load(Staging *staging, DeviceLoad *load, Error *error);

/* These two are for any thread. */
bool staging_use_on(Staging *staging, Loan *loan, DeviceStream stream, Error *error);
/* After the last reference: the memory returns once the loan's streams have passed this point. */
void staging_release(Staging *staging, Loan *loan);
