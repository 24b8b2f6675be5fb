/* The way from a loader to its engine: a socket to a spawned process, or calls within this one. A
 * link is used by one thread at a time. */
#pragma once

#include <stoker/stoker.h>

#include "base/error.h"
#include "client/device/device.h"
#include "ring/batch.h"

/* Where a finished batch lies. */
typedef struct {
    uint32_t slot;
    uint64_t offset; /* of its Batch in the ring */
} Arrival;

typedef enum { COMMAND_SEEK, COMMAND_SEEK_EPOCH, COMMAND_SET_ORDER, COMMAND_COUNT_BATCHES } Verb;

/* The arguments of the engine call of the same name. */
typedef struct {
    Verb verb;
    uint64_t epoch;
    const char *state;
    const int64_t *indices, *batch_ends;
    size_t count, batch_count;
} Command;

static inline bool verb_drops_batches(Verb verb) {
    return verb != COMMAND_COUNT_BATCHES;
}

typedef struct Link Link;

/* Those that return a status fill the error when it is negative. STOKER_AGAIN may come early. */
typedef struct {
    /* Goes on opening, and returns STOKER_OK once the members of Link are set. */
    stoker_status (*open)(Link *link, int timeout_ms, Error *error);
    /* Gives a slot back. The engine may hear of it only at the next call below. */
    void (*release)(Link *link, uint32_t slot);
    /* Asks for one more batch. */
    void (*request)(Link *link);
    /* The next batch, asked for or not yet. */
    stoker_status (*receive)(Link *link, int timeout_ms, Arrival *arrival, Error *error);
    /* After STOKER_AGAIN, the next call goes on waiting for the same answer. */
    stoker_status (*command)(Link *link, int timeout_ms, const Command *command, int64_t *answer,
                             Error *error);
    /* At stoker_close. The ring stays. */
    void (*stop)(Link *link);
    /* Once no batch is left, on any thread. */
    void (*destroy)(Link *link);
} LinkMethods;

/* The first member of each implementation. */
struct Link {
    const LinkMethods *methods;
    uint8_t *ring;
    RingShape shape;
    char *description;
    DeviceChoice device;
    bool copies_back; /* the device's results are wanted in host memory */
};

/* Takes the link, after a failure too. Call stoker_wait_open next. */
stoker_loader *loader_create(Link *link, Error *error);

static inline stoker_status status_of(const Error *error) {
    return (stoker_status)(-(int)error->kind);
}
