/* A small single-threaded child that forks the workers, and replaces those that die. Since it never
 * runs a thread, an OpenMP region or CUDA, forking from it is always safe. */
#pragma once

#include <sys/types.h>

#include "engine/shared_state.h"

typedef struct {
    pid_t pid;    /* 0 when there is none */
    int lifeline; /* a socket that either side sees closed when the other ends */
} ForkServer;

/* Until it is stopped, killing the server ends this process too, with a message. */
bool fork_server_start(ForkServer *server, const SharedState *shared, Error *error);

/* Why the server ended, once `lifeline` is readable. */
void fork_server_explain(const ForkServer *server, Error *error);

/* Returns when the server and all its workers are gone. */
void fork_server_stop(ForkServer *server);
