#include "client/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

/* A process that another thread forks at the wrong moment keeps the engine's end of the socket
 * open, so waits also look at the process itself this often. */
enum { LOOK_EVERY_MS = 500 };

static void find_executable(char *path, size_t capacity) {
    Dl_info info;
    char library[PATH_MAX];
    if (dladdr((void *)find_executable, &info) && realpath(info.dli_fname, library)) {
        int folder = (int)(strrchr(library, '/') - library);
        int length = snprintf(path, capacity, "%.*s/../bin/stoker", folder, library);
        if ((size_t)length < capacity && access(path, X_OK) == 0)
            return;
    }
    snprintf(path, capacity, "stoker");
}

/* Returns an errno value. posix_spawn copies none of the trainer's memory, and runs none of its
 * fork handlers. */
static int spawn(EngineProcess *process, char *const *arguments, int engine_socket) {
    sigset_t blocked, defaults;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(TRAINER_SIGNALS); i++)
        sigaddset(&blocked, TRAINER_SIGNALS[i]);
    sigemptyset(&defaults);
    sigaddset(&defaults, SIGCHLD);
    sigaddset(&defaults, SIGPIPE);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    /* This clears close-on-exec. Onto itself would do so only from glibc 2.29. */
    int copy = fcntl(engine_socket, F_DUPFD_CLOEXEC, 0);
    int failure =
        copy < 0 ? errno : posix_spawn_file_actions_adddup2(&actions, copy, engine_socket);
    if (!failure)
        failure =
            posix_spawnp(&process->pid, process->path, &actions, &attributes, arguments, environ);
    if (copy >= 0)
        close(copy);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static int spawn_server(EngineProcess *process, int engine_socket) {
    char socket_text[16], trainer_text[16];
    snprintf(socket_text, sizeof socket_text, "%d", engine_socket);
    snprintf(trainer_text, sizeof trainer_text, "%d", process->trainer);
    char *arguments[] = {process->path, "serve", socket_text, trainer_text, NULL};
    return spawn(process, arguments, engine_socket);
}

bool process_start(EngineProcess *process, Error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL(error, ERROR_SYSTEM, "can't make a socket for the engine: %s",
                    errno_text(errno));
    *process = (EngineProcess){.trainer = getpid(), .socket = ends[0]};
    find_executable(process->path, sizeof process->path);
    int failure = spawn_server(process, ends[1]);
    close(ends[1]);
    if (!failure)
        return true;
    close(ends[0]);
    errno = failure;
    return FAIL(error, ERROR_SYSTEM,
                "%s: can't start the engine: %m; install it in ../bin from libstoker, or on PATH",
                process->path);
}

EngineProcess process_adopt(int socket) {
    return (EngineProcess){.trainer = getpid(),
                           .socket = socket,
                           .is_foreign = true,
                           .wait_status = -1,
                           .path = "in a Python process"};
}

bool process_check_owner(const EngineProcess *process, Error *error) {
    return process->trainer == getpid() ||
           FAIL(error, ERROR_USAGE,
                "this loader was opened before the process forked: open another in the child");
}

/* Returns whether the engine has ended. */
static bool reap(EngineProcess *process, int wait_options) {
    while (process->pid) {
        pid_t ended = waitpid(process->pid, &process->wait_status, wait_options);
        if (ended == 0)
            return false;
        if (ended < 0 && errno == EINTR)
            continue;
        if (ended < 0)
            process->wait_status = -1;
        process->pid = 0;
    }
    return true;
}

/* Looking first means that the number is still our child's. */
static void kill_and_reap(EngineProcess *process) {
    if (reap(process, WNOHANG))
        return;
    kill(process->pid, SIGKILL);
    reap(process, 0);
}

static void explain_end(const EngineProcess *process, Error *error) {
    int status = process->wait_status;
    if (status == -1)
        error_set(error, ERROR_SYSTEM, "the engine (%s) ended early", process->path);
    else if (WIFEXITED(status))
        error_set(error, ERROR_SYSTEM,
                  "the engine (%s) ended early with status %d: see its standard error",
                  process->path, WEXITSTATUS(status));
    else
        error_set(error, ERROR_SYSTEM, "the engine (%s) was killed by signal %d%s", process->path,
                  WTERMSIG(status),
                  WTERMSIG(status) == SIGKILL ? ": if memory ran out, lower --prefetch" : "");
}

static int milliseconds_left(uint64_t start, int timeout_ms) {
    int64_t passed = (int64_t)((clock_now() - start) / 1000000);
    return timeout_ms < 0 ? INT_MAX : (int)MAX(timeout_ms - passed, 0);
}

static WireStatus wait_and_receive(EngineProcess *process, int timeout_ms, Received *received) {
    uint64_t start = clock_now();
    for (;;) {
        WireStatus status = wire_receive(process->socket, received);
        if (status != WIRE_EMPTY)
            return status;
        if (!process->pid && !process->is_foreign)
            return WIRE_CLOSED;
        int left = milliseconds_left(start, timeout_ms);
        if (left == 0)
            return WIRE_EMPTY;
        errno = 0;
        if (wire_wait(process->socket, MIN(left, LOOK_EVERY_MS)))
            continue;
        if (errno == EINTR)
            return WIRE_EMPTY;
        reap(process, WNOHANG);
    }
}

WireStatus process_receive(EngineProcess *process, int timeout_ms, Received *received,
                           Error *error) {
    WireStatus status = wait_and_receive(process, timeout_ms, received);
    if (status == WIRE_CLOSED || status == WIRE_NO_MEMORY)
        kill_and_reap(process);
    if (status == WIRE_CLOSED)
        explain_end(process, error);
    if (status == WIRE_NO_MEMORY)
        error_set(error, ERROR_SYSTEM, "out of memory for a message from the engine");
    return status;
}

void process_stop(EngineProcess *process, int grace_ms) {
    if (process->trainer == getpid()) {
        /* Unlike close, this reaches the engine while forked children hold the socket too. */
        shutdown(process->socket, SHUT_WR);
        uint64_t start = clock_now();
        WireStatus status = WIRE_EMPTY;
        while (status != WIRE_CLOSED && milliseconds_left(start, grace_ms) > 0) {
            Received received;
            status = wait_and_receive(process, milliseconds_left(start, grace_ms), &received);
            wire_discard(&received);
        }
        kill_and_reap(process);
    }
    close(process->socket);
}
