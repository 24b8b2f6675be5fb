/* The link to an engine in a process of its own, and stoker_open, which makes one. */
#include "client/spawned_link.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "client/handles.h"
#include "client/process.h"
#include "client/protocol.h"

enum { OUTBOX_SIZE = 16, CLOSE_GRACE_MS = 2000 };

typedef struct {
    Link link;
    EngineProcess process;
    unsigned flags; /* of stoker_open */
    bool greeted, awaits_answer;
    Message outbox[OUTBOX_SIZE];
    size_t outbox_count;
    /* Batches that came while a command's answer was awaited; one more may have been requested. */
    Arrival inbox[WIRE_MAX_AHEAD + 1];
    size_t inbox_count;
    stoker_status outcome; /* what follows those; STOKER_OK while batches do */
    Error failure;
    Received answer; /* the last command's */
} SpawnedLink;

/* A failure to send shows when the answer is awaited. */
static void flush(SpawnedLink *spawned) {
    if (spawned->outbox_count > 0)
        wire_send_all(spawned->process.socket, spawned->outbox, spawned->outbox_count);
    spawned->outbox_count = 0;
}

static void post(SpawnedLink *spawned, Message message) {
    Error unused;
    if (spawned->outbox_count == OUTBOX_SIZE) {
        if (!process_check_owner(&spawned->process, &unused))
            return;
        flush(spawned);
    }
    spawned->outbox[spawned->outbox_count++] = message;
}

static bool take_error(const Received *received, Error *error) {
    protocol_read_error(received, error);
    return false;
}

static bool check_version(SpawnedLink *spawned, const Received *received, Error *error) {
    spawned->greeted =
        received->message.kind == MESSAGE_HELLO && strcmp(wire_text(received), WIRE_VERSION) == 0;
    return spawned->greeted ||
           FAIL(error, ERROR_SYSTEM,
                "%s is version %s, but libstoker is " WIRE_VERSION ": install both from one build",
                spawned->process.path, wire_text(received));
}

static bool answer_device(SpawnedLink *spawned, const Received *received, Error *error) {
    DeviceRequest request = {.device = wire_text(received),
                             .pin_memory = received->message.item,
                             .local_rank = (int)received->message.value};
    if (!device_choose(&request, &spawned->link.device, error))
        return false;
    post(spawned, (Message){.kind = MESSAGE_OPEN,
                            .item = spawned->link.device.use == DEVICE_FINISHES,
                            .value = spawned->flags});
    flush(spawned);
    return true;
}

static bool map_ring(Link *link, int fd, const char *description, Error *error) {
    if (fd < 0)
        return FAIL(error, ERROR_SYSTEM,
                    "no file descriptor is left for the ring: raise ulimit -n");
    link->description = strdup(description);
    if (!link->description)
        return FAIL(error, ERROR_SYSTEM, "out of memory");
    void *ring =
        mmap(NULL, link->shape.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd, 0);
    if (ring == MAP_FAILED)
        return FAIL(error, ERROR_SYSTEM, "can't map the ring: %m; raise ulimit -v");
    /* A core dump would fault in all of its sparse part. */
    madvise(ring, link->shape.size, MADV_DONTDUMP);
    link->ring = ring;
    return true;
}

/* Takes any message but a command's answer. */
static bool accept_message(SpawnedLink *spawned, const Received *received, Error *error) {
    Link *link = &spawned->link;
    const char *description;
    if (!spawned->greeted)
        return check_version(spawned, received, error);
    switch (received->message.kind) {
    case MESSAGE_DEVICE:
        return answer_device(spawned, received, error);
    case MESSAGE_READY:
        if (link->ring || !protocol_read_ready(received, &link->shape, &description))
            break;
        return map_ring(link, received->fd, description, error);
    case MESSAGE_BATCH:
        if (spawned->inbox_count == COUNT_OF(spawned->inbox) ||
            !protocol_read_arrival(received, &link->shape, &spawned->inbox[spawned->inbox_count]))
            break;
        spawned->inbox_count++;
        return true;
    case MESSAGE_END:
        spawned->outcome = STOKER_END;
        return true;
    case MESSAGE_FAILED:
        return take_error(received, error);
    }
    return FAIL(error, ERROR_SYSTEM, "%s sent an unexpected message", spawned->process.path);
}

static void take_message(SpawnedLink *spawned, Received *received) {
    if (!accept_message(spawned, received, &spawned->failure))
        spawned->outcome = status_of(&spawned->failure);
    wire_discard(received);
}

/* Returns false if the time ran out or a signal came. */
static bool listen_once(SpawnedLink *spawned, int timeout_ms) {
    Received received;
    WireStatus status =
        process_receive(&spawned->process, timeout_ms, &received, &spawned->failure);
    if (status == WIRE_MESSAGE)
        take_message(spawned, &received);
    else if (status != WIRE_EMPTY)
        spawned->outcome = STOKER_SYSTEM_ERROR;
    return status != WIRE_EMPTY;
}

static stoker_status report_outcome(const SpawnedLink *spawned, Error *error) {
    if (spawned->outcome < 0)
        *error = spawned->failure;
    return spawned->outcome;
}

static stoker_status spawned_open(Link *link, int timeout_ms, Error *error) {
    SpawnedLink *spawned = (SpawnedLink *)link;
    if (!process_check_owner(&spawned->process, error))
        return status_of(error);
    while (!link->ring && spawned->outcome == STOKER_OK)
        if (!listen_once(spawned, timeout_ms))
            return STOKER_AGAIN;
    return link->ring ? STOKER_OK : report_outcome(spawned, error);
}

static void spawned_release(Link *link, uint32_t slot) {
    post((SpawnedLink *)link, (Message){.kind = MESSAGE_RELEASE, .item = slot});
}

static void spawned_request(Link *link) {
    post((SpawnedLink *)link, (Message){.kind = MESSAGE_REQUEST});
}

static stoker_status spawned_receive(Link *link, int timeout_ms, Arrival *arrival, Error *error) {
    SpawnedLink *spawned = (SpawnedLink *)link;
    if (!process_check_owner(&spawned->process, error))
        return status_of(error);
    if (spawned->awaits_answer) {
        error_set(error, ERROR_USAGE, "an earlier call gave STOKER_AGAIN: repeat it first");
        return STOKER_USAGE_ERROR;
    }
    flush(spawned);
    while (spawned->inbox_count == 0) {
        if (spawned->outcome != STOKER_OK)
            return report_outcome(spawned, error);
        if (!listen_once(spawned, timeout_ms))
            return STOKER_AGAIN;
    }
    *arrival = spawned->inbox[0];
    memmove(spawned->inbox, spawned->inbox + 1, --spawned->inbox_count * sizeof *arrival);
    return STOKER_OK;
}

/* The answer to a command, or STOKER_AGAIN for any other message. */
static stoker_status take_answer(SpawnedLink *spawned, Received *received, Answer *answer,
                                 Error *error) {
    MessageKind kind = received->message.kind;
    if (kind != MESSAGE_DONE && kind != MESSAGE_REFUSED) {
        take_message(spawned, received);
        return STOKER_AGAIN;
    }
    wire_discard(&spawned->answer);
    spawned->answer = *received;
    *answer = protocol_read_answer(received);
    return kind == MESSAGE_DONE || take_error(received, error) ? STOKER_OK : status_of(error);
}

static stoker_status await_answer(SpawnedLink *spawned, int timeout_ms, Answer *answer,
                                  Error *error) {
    stoker_status status = STOKER_AGAIN;
    while (status == STOKER_AGAIN) {
        Received received;
        WireStatus got = process_receive(&spawned->process, timeout_ms, &received, error);
        if (got != WIRE_MESSAGE)
            return got == WIRE_EMPTY ? STOKER_AGAIN : STOKER_SYSTEM_ERROR;
        status = take_answer(spawned, &received, answer, error);
    }
    return status;
}

static stoker_status spawned_command(Link *link, int timeout_ms, const Command *command,
                                     Answer *answer, Error *error) {
    SpawnedLink *spawned = (SpawnedLink *)link;
    if (!process_check_owner(&spawned->process, error))
        return status_of(error);
    if (!spawned->awaits_answer) {
        flush(spawned);
        protocol_send_command(spawned->process.socket, command);
    }
    stoker_status status = await_answer(spawned, timeout_ms, answer, error);
    spawned->awaits_answer = status == STOKER_AGAIN;
    if (status == STOKER_OK && verb_drops_batches(command->verb)) {
        while (spawned->inbox_count > 0)
            spawned_release(link, spawned->inbox[--spawned->inbox_count].slot);
        flush(spawned);
        spawned->outcome = STOKER_OK;
    }
    return status;
}

/* An engine that is still reading its sources isn't listening, and has nothing to report. */
static void spawned_stop(Link *link) {
    process_stop(&((SpawnedLink *)link)->process, link->ring ? CLOSE_GRACE_MS : 0);
}

static void spawned_destroy(Link *link) {
    if (link->ring)
        munmap(link->ring, link->shape.size);
    wire_discard(&((SpawnedLink *)link)->answer);
    free(link->description);
    free(link);
}

static const LinkMethods SPAWNED_METHODS = {
    .open = spawned_open,
    .release = spawned_release,
    .request = spawned_request,
    .receive = spawned_receive,
    .command = spawned_command,
    .stop = spawned_stop,
    .destroy = spawned_destroy,
};

/* The words go over the socket, since a command line holds only some thousands of paths. */
static stoker_loader *link_to(EngineProcess process, const char *const *words, unsigned flags,
                              Error *error) {
    SpawnedLink *spawned = calloc(1, sizeof *spawned);
    if (!spawned || !protocol_send_words(process.socket, words)) {
        process_stop(&process, 0);
        free(spawned);
        error_set(error, ERROR_SYSTEM, "out of memory");
        return NULL;
    }
    spawned->process = process;
    spawned->answer.fd = -1;
    spawned->link.methods = &SPAWNED_METHODS;
    spawned->flags = flags;
    return loader_create(&spawned->link, error);
}

stoker_loader *spawned_link_connect(int socket, const char *const *words, unsigned flags,
                                    Error *error) {
    return link_to(process_adopt(socket), words, flags, error);
}

static stoker_loader *spawn_loader(const char *const *words, unsigned flags, Error *error) {
    if (flags & ~(unsigned)(STOKER_OPEN_NO_WAIT | STOKER_OPEN_GIVEN_ORDER | STOKER_OPEN_IDLE)) {
        error_set(error, ERROR_USAGE, "stoker_open: flags %#x need a later libstoker", flags);
        return NULL;
    }
    EngineProcess process;
    return process_start(&process, error) ? link_to(process, words, flags, error) : NULL;
}

stoker_loader *stoker_open(const char *const *words, unsigned flags, stoker_error *exported) {
    Error error;
    stoker_loader *loader = spawn_loader(words, flags, &error);
    if (!loader) {
        export_error(&error, exported);
        return NULL;
    }
    if (flags & STOKER_OPEN_NO_WAIT || stoker_wait_open(loader, -1, exported) == STOKER_OK)
        return loader;
    stoker_close(loader);
    return NULL;
}
