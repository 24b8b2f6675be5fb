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

typedef enum {
    COMMAND_SEEK,
    COMMAND_SEEK_EPOCH,
    COMMAND_SET_ORDER,
    COMMAND_FOLLOW_ORDER,
    COMMAND_EPOCH_BATCHES,
    COMMAND_ORDER_BATCHES,
    COMMAND_CLASSES,
} Verb;

/* The arguments of the function of the same name in stoker.h. */
typedef struct {
    Verb verb;
    uint64_t epoch;
    const char *state;  /* or NULL */
    stoker_order order; /* for COMMAND_ORDER_BATCHES, without its arrays */
} Command;

typedef struct {
    int64_t count;          /* of batches, or of `indices` */
    const int64_t *indices; /* the link's, until its next command; or NULL */
} Answer;

static inline bool verb_drops_batches(Verb verb) {
    return verb != COMMAND_EPOCH_BATCHES && verb != COMMAND_ORDER_BATCHES &&
           verb != COMMAND_CLASSES;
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
    stoker_status (*command)(Link *link, int timeout_ms, const Command *command, Answer *answer,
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
