/* One extent on its way into memory: the steps that every way of reading shares. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "io/extent.h"
#include "io/open_files.h"

typedef enum {
    READ_DONE,
    READ_WAITING,
    READ_OPENING,
    READ_TRANSFERRING,
    READ_DRAINING,
    READ_REMOTE
} ReadStep;

/* Idle when zeroed. Reusing one keeps its buffer; read_free releases that. */
typedef struct {
    Extent extent;
    ReadStep step;
    int fd;
    OpenFile *shared; /* owns `fd`; where it is NULL, the read does */
    Buffer buffer;    /* its size counts the bytes so far, and `lead` unused ones before them */
    size_t lead;
    uint64_t wanted;
    Error error;
} Read;

void read_free(Read *read);

static inline Bytes read_so_far(const Read *read) {
    return bytes_after(buffer_bytes(&read->buffer), read->lead);
}

/* Returns a descriptor or -errno, for read_opened. */
int read_open(Read *read, OpenFiles *files);

/* Each of these moves `step` on, to READ_DONE after a failure too. Negative results are -errno. */
void read_opened(Read *read, int result);
void read_transfer_now(Read *read); /* also for READ_DRAINING, which no ring does */
void read_transferred(Read *read, int64_t result);
