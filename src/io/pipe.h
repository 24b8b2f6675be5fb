/* Bytes from another process: standard input, a named pipe, or a shell command's output. Errors
 * give the cause alone. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "io/timeout.h"

#define PIPE_STANDARD_INPUT "-"
#define PIPE_COMMAND_PREFIX "pipe:"

typedef struct Pipe Pipe;

/* `name` is "-", "pipe:COMMAND" or a path. */
Pipe *pipe_open(const char *name, Error *error);
/* Kills a command that still runs, and its children. */
void pipe_close(Pipe *pipe);

/* Waits for at least one byte. `*got` is 0 only at the end, once a command has succeeded. */
bool pipe_read(Pipe *pipe, Timeout timeout, void *out, size_t capacity, size_t *got, Error *error);

static inline bool pipe_is_command(const char *name) {
    return strncmp(name, PIPE_COMMAND_PREFIX, strlen(PIPE_COMMAND_PREFIX)) == 0;
}

/* How far the number in `command` is from that in `first`, at the place where the two first differ.
 * It tells the shards of a series apart, whatever their folder, padding or token. */
uint64_t pipe_shard_distance(const char *first, const char *command);
