/* The messages on the control socket between libstoker and `stoker serve`. */
#pragma once

#include <stddef.h>
#include <sys/uio.h>

#include "ring/batch.h"

/* Both halves must have the same. Raise the number when a message or ring/batch.h changes. */
#define WIRE_VERSION STOKER_BUILD_VERSION " (protocol 2)"

typedef enum {
    /* From the engine. The first three open the link, in this order. */
    MESSAGE_HELLO,   /* payload: WIRE_VERSION. Its form never changes */
    MESSAGE_DEVICE,  /* payload: --device; value: the local rank; item: --pin-memory */
    MESSAGE_READY,   /* payload: RingShape, then the description; with the ring's memfd */
    MESSAGE_BATCH,   /* item: the slot; value: the offset */
    MESSAGE_END,     /* no more batches */
    MESSAGE_FAILED,  /* payload: the message; item: ErrorKind */
    MESSAGE_DONE,    /* a command's Answer; value: its count; payload: its indices */
    MESSAGE_REFUSED, /* a command failed; as MESSAGE_FAILED */

    /* From the consumer. */
    MESSAGE_OPEN,    /* answers MESSAGE_DEVICE; item: device_finishes; value: order_is_given */
    MESSAGE_REQUEST, /* one more batch */
    MESSAGE_RELEASE, /* item: the slot */
    MESSAGE_COMMAND, /* item: Verb; value: the epoch; payload: the order and the state */
    MESSAGE_WORDS,   /* comes first; payload: stoker_open's words, each ending with a NUL */
} MessageKind;

/* `size` bytes of payload follow it. */
typedef struct {
    uint32_t kind, item;
    uint64_t value, size;
} Message;

/* The engine sends no more batches than this beyond those requested. They always fit the socket, so
 * the two halves never both wait to write. */
enum { WIRE_MAX_AHEAD = 32 };

enum { WIRE_MAX_PARTS = 4 };

/* Sends `message` with its `size` set, the parts of its payload, and `fd` unless that is -1. These
 * return false once the other end has gone, and never raise SIGPIPE. */
bool wire_send(int socket, Message message, const struct iovec *parts, int part_count, int fd);
bool wire_send_text(int socket, Message message, const char *text);
/* Sends messages that have no payload, in one system call. */
bool wire_send_all(int socket, const Message *messages, size_t count);

typedef enum { WIRE_MESSAGE, WIRE_EMPTY, WIRE_CLOSED, WIRE_NO_MEMORY } WireStatus;

typedef struct {
    Message message;
    char *payload; /* with a NUL behind it, or NULL where it is empty */
    int fd;        /* or -1 */
} Received;

static inline const char *wire_text(const Received *received) {
    return received->payload ? received->payload : "";
}

/* Waits only for the rest of a message that has begun. After WIRE_MESSAGE, call wire_discard. */
WireStatus wire_receive(int socket, Received *received);
void wire_discard(Received *received);

/* Whether there is something to receive; false if `timeout_ms` (or -1) passed or a signal came. */
bool wire_wait(int socket, int timeout_ms);
