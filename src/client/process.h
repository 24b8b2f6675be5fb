/* The engine's process, as the trainer sees it. */
#pragma once

#include <limits.h>
#include <signal.h>
#include <sys/types.h>

#include "base/error.h"
#include "client/wire.h"

typedef struct {
    pid_t pid;     /* 0 once it has been reaped */
    pid_t trainer; /* the process that started it; a forked copy of this struct only lets go */
    int socket;
    bool is_foreign; /* another started it, and reaps it; `pid` is 0 from the start */
    int wait_status; /* once reaped; -1 if the trainer's own code did that */
    char path[PATH_MAX];
} EngineProcess;

/* The signals that are meant for the trainer. The engine starts with them blocked, so that none
 * arrives before it ignores them. */
static const int TRAINER_SIGNALS[] = {SIGINT, SIGTERM, SIGUSR1, SIGUSR2};

/* Runs `stoker serve`: the one in ../bin from this library, else the one on PATH. */
bool process_start(EngineProcess *process, Error *error);

/* Takes the socket to one that the caller has started. */
EngineProcess process_adopt(int socket);

/* Fails in a forked child of the trainer. */
bool process_check_owner(const EngineProcess *process, Error *error);

/* As wire_receive, but waits until `timeout_ms` (or -1) passes or a signal comes, and explains
 * WIRE_CLOSED and WIRE_NO_MEMORY. */
WireStatus process_receive(EngineProcess *process, int timeout_ms, Received *received,
                           Error *error);

/* Asks the engine to end, kills it after `grace_ms`, reaps it and closes the socket. */
void process_stop(EngineProcess *process, int grace_ms);
