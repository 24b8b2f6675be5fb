/* A program that the engine is loaded into, and that runs its user's code for it: the Python
 * package. python/stoker/_native.py declares the same. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef enum {
    HOST_FORK,    /* sets `number` as fork does, or to minus its errno */
    HOST_START,   /* on worker thread `number`, before its first row; `input` is the run's JSON */
    HOST_STOP,    /* likewise, after its last */
    HOST_PAINT,   /* operator `number` gets the HostPixels at `input` */
    HOST_SAMPLE,  /* sample `number`; `input` is `count` stoker_tensors, a batch of just its fields
                   */
    HOST_COLLATE, /* `number` samples; `input` is a Piece for each, or one that stands in for none
                   */
} HostVerb;

/* With strides, in bytes and of any sign, for rows, columns and channels. */
typedef struct {
    const uint8_t *pixels;
    int64_t shape[3], strides[3];
} HostPixels;

typedef struct {
    HostVerb verb;
    bool is_done; /* the host sets it, or else `error` */
    int64_t number;
    uint64_t seed; /* for all that the code draws */
    const void *input;
    uint64_t count;
    uint8_t *ring; /* where pieces lie, and tensors must */
    uint64_t ring_size;
    void *output; /* for the functions that take the host's results */
    Error *error;
} HostCall;

typedef struct {
    void (*call)(HostCall *call);
    uint64_t sample_count; /* not 0: the host has the samples, and the source is only their name */
    bool makes_batches;    /* each sample goes to the host, which also collates */
    bool collates_slowly;  /* so each worker should have a batch to collate */
    bool casts;            /* --dtype is the host's to apply */
    bool waits_for_epochs; /* its code may change between them, so none is begun unasked */
    /* Or NULL: memory that outlasts this engine, for the next to find its shortcuts in. It is at
     * one address in each, and zeroed before the first. */
    uint8_t *keepsake;
    uint64_t keepsake_size;
} Host;

/* `call->error` must be set. An interrupt may keep the host from saying anything. */
static inline bool host_call(const Host *host, HostCall *call) {
    Error *error = call->error;
    ErrorKind before = error->kind;
    error->kind = ERROR_NONE;
    host->call(call);
    if (call->is_done)
        error->kind = before;
    else if (error->kind == ERROR_NONE)
        error_set(error, ERROR_SYSTEM, "its Python code was interrupted");
    return call->is_done;
}
