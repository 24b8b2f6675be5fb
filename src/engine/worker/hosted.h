/* Rows and batches that the host makes (base/host.h). A sample's own fields are written as ever,
 * but into a batch of one row that is the worker's own. The host turns that into a piece of the
 * slot's heap, and in PHASE_COLLATE all the pieces into the slot's tensors. */
#pragma once

#include "engine/worker/context.h"

/* These do nothing without a host. */
void hosted_start(WorkerContext *context);
void hosted_stop(WorkerContext *context);

/* In place of write_row. `data` is NULL where the host has the sample. */
bool hosted_write_row(WorkerContext *context, const Slot *slot, uint32_t row, const Datum *data,
                      Error *error);
bool hosted_collate(WorkerContext *context, const Slot *slot, Error *error);

/* --- For the host, during HOST_SAMPLE and HOST_COLLATE. NULL and false set the call's error. ---
 */

/* Room in the slot's heap. Where a batch's samples ask for the same size in the same `lane`, from
 * 0 on, their room follows row after row without a gap, so they are stacked already. */
void *hosted_place(const HostCall *call, int64_t lane, uint64_t size);
/* Room for the sample's piece. */
void *hosted_place_piece(const HostCall *call, uint64_t size);
/* Gives the batch a tensor that lies in such room. */
bool hosted_add_tensor(const HostCall *call, const char *name, DType dtype, int rank,
                       const int64_t *shape, const uint8_t *data);
/* The file or record that a row of the batch holds. It lasts until the call's end. */
const char *hosted_name_row(const HostCall *call, uint32_t row);
