#include "source/container/pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

enum { CANCEL_POLL_MS = 50, EXIT_POLL_MS = 1, PIPE_CAPACITY = 1 << 20 };

struct Pipe {
    int descriptor;
    pid_t command; /* and its process group; 0 once it has been waited for */
};

/* Returns an errno value. The command gets its own process group, so that all of it can be ended,
 * and default signals, since the engine ignores some. */
static int spawn_shell(const char *command, int output, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETSIGMASK);

    char *words[] = {"sh", "-c", (char *)command, NULL};
    int failure = posix_spawn(child, "/bin/sh", &actions, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static bool start_command(Pipe *pipe, const char *command, Error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL(error, ERROR_SYSTEM, "can't make a pipe: %s", strerror(errno));
    pipe->descriptor = ends[0];
    int failure = spawn_shell(command, ends[1], &pipe->command);
    close(ends[1]);
    if (failure)
        return FAIL(error, ERROR_SYSTEM, "can't start /bin/sh: %s", strerror(failure));
    return true;
}

static bool connect_pipe(Pipe *pipe, const char *name, Error *error) {
    if (pipe_is_command(name))
        return start_command(pipe, name + strlen(PIPE_COMMAND_PREFIX), error);
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer with no limit. */
    pipe->descriptor = strcmp(name, PIPE_STANDARD_INPUT) == 0
                           ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                           : open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (pipe->descriptor < 0)
        return FAIL(error, ERROR_SYSTEM, "can't be opened: %s", strerror(errno));
    if (isatty(pipe->descriptor))
        return FAIL(error, ERROR_USAGE, "is a terminal; pipe an archive in, or name a file");
    return true;
}

Pipe *pipe_open(const char *name, Error *error) {
    Pipe *pipe = NEW(Pipe);
    pipe->descriptor = -1;
    if (!connect_pipe(pipe, name, error)) {
        pipe_close(pipe);
        return NULL;
    }
    fcntl(pipe->descriptor, F_SETPIPE_SZ, PIPE_CAPACITY); /* only lets the writer run ahead */
    return pipe;
}

void pipe_close(Pipe *pipe) {
    if (!pipe)
        return;
    if (pipe->command) {
        kill(-pipe->command, SIGKILL);
        while (waitpid(pipe->command, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    if (pipe->descriptor >= 0)
        close(pipe->descriptor);
    free(pipe);
}

static bool may_wait(Patience patience, uint64_t since, Error *error) {
    if (patience.cancel && *patience.cancel)
        return FAIL(error, ERROR_SYSTEM, "reading was cancelled");
    if (patience.timeout > 0 && clock_seconds_since(since) > patience.timeout)
        return FAIL(error, ERROR_SYSTEM,
                    "timed out: no data came for %g s; check what feeds it, or raise --timeout",
                    patience.timeout);
    return true;
}

static bool await_success(Pipe *pipe, Patience patience, uint64_t since, Error *error) {
    int status = 0;
    pid_t ended;
    while ((ended = waitpid(pipe->command, &status, WNOHANG)) == 0) {
        if (!may_wait(patience, since, error))
            return false;
        poll(NULL, 0, EXIT_POLL_MS);
    }
    pipe->command = 0;
    if (ended < 0)
        return FAIL(error, ERROR_SYSTEM, "can't learn how the command ended: %s", strerror(errno));
    if (WIFSIGNALED(status))
        return FAIL(error, ERROR_SYSTEM, "the command was ended by signal %d", WTERMSIG(status));
    if (WEXITSTATUS(status))
        return FAIL(error, ERROR_SYSTEM, "the command failed with exit status %d",
                    WEXITSTATUS(status));
    return true;
}

bool pipe_read(Pipe *pipe, Patience patience, void *out, size_t capacity, size_t *got,
               Error *error) {
    uint64_t since = clock_now();
    do {
        struct pollfd waited = {.fd = pipe->descriptor, .events = POLLIN};
        if (poll(&waited, 1, CANCEL_POLL_MS) <= 0)
            continue;
        ssize_t count = read(pipe->descriptor, out, capacity);
        if (count >= 0) {
            *got = count;
            return count > 0 || !pipe->command || await_success(pipe, patience, since, error);
        }
        if (errno != EINTR && errno != EAGAIN)
            return FAIL(error, ERROR_SYSTEM, "can't be read: %s", strerror(errno));
    } while (may_wait(patience, since, error));
    return false;
}
