#include "io/pipe.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/memory.h"

enum { CANCEL_POLL_MS = 50, EXIT_POLL_MS = 1, PIPE_CAPACITY = 1 << 20 };

/* A command runs in a process group of its own, so that all of it can be ended. The group's leader
 * does that when its input closes, and so also when this process is killed. */
static const char GUARD[] = "read line; kill -9 0";

struct Pipe {
    int descriptor;
    int lifeline;  /* the guard's input */
    pid_t guard;   /* 0 without a command */
    pid_t command; /* 0 too once it has been waited for */
};

/* Returns an errno value. `group` is 0 for a new one. Of the shell's input and output, `target` is
 * the pipe's end, and the other /dev/null. Signals get their defaults, as the engine ignores some.
 */
static int spawn_shell(const char *command, pid_t group, int end, int target, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, end, target);
    posix_spawn_file_actions_addopen(
        &actions, target == STDIN_FILENO ? STDOUT_FILENO : STDIN_FILENO, "/dev/null", O_RDWR, 0);

    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setpgroup(&attributes, group);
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

/* `*own_end` is the other end of a pipe at the shell's descriptor `target`. */
static bool start_shell(const char *command, pid_t group, int target, int *own_end, pid_t *child,
                        Error *error) {
    int ends[2]; /* for reading and writing, as descriptors 0 and 1 are */
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL(error, ERROR_SYSTEM, "can't make a pipe: %s", errno_text(errno));
    *own_end = ends[!target];
    int failure = spawn_shell(command, group, ends[target], target, child);
    close(ends[target]);
    if (failure)
        return FAIL(error, ERROR_SYSTEM, "can't start /bin/sh: %s", errno_text(failure));
    return true;
}

static bool connect_pipe(Pipe *pipe, const char *name, Error *error) {
    if (pipe_is_command(name))
        return start_shell(GUARD, 0, STDIN_FILENO, &pipe->lifeline, &pipe->guard, error) &&
               start_shell(name + strlen(PIPE_COMMAND_PREFIX), pipe->guard, STDOUT_FILENO,
                           &pipe->descriptor, &pipe->command, error);
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer with no limit. */
    pipe->descriptor = strcmp(name, PIPE_STANDARD_INPUT) == 0
                           ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                           : open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (pipe->descriptor < 0) {
        error_set_errno(error, errno);
        error->kind = ERROR_SYSTEM;
        return FAIL_IN(error, "can't be opened");
    }
    if (isatty(pipe->descriptor))
        return FAIL(error, ERROR_USAGE, "is a terminal; pipe an archive in, or name a file");
    return true;
}

Pipe *pipe_open(const char *name, Error *error) {
    Pipe *pipe = NEW(Pipe);
    pipe->descriptor = pipe->lifeline = -1;
    if (!connect_pipe(pipe, name, error)) {
        pipe_close(pipe);
        return NULL;
    }
    fcntl(pipe->descriptor, F_SETPIPE_SZ, PIPE_CAPACITY); /* only lets the writer run ahead */
    return pipe;
}

/* The child is named besides its group, which it may have left. */
static void end_child(pid_t child) {
    if (!child)
        return;
    kill(child, SIGKILL);
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
}

void pipe_close(Pipe *pipe) {
    if (!pipe)
        return;
    if (pipe->guard)
        kill(-pipe->guard, SIGKILL);
    end_child(pipe->command);
    end_child(pipe->guard);
    if (pipe->lifeline >= 0)
        close(pipe->lifeline);
    if (pipe->descriptor >= 0)
        close(pipe->descriptor);
    free(pipe);
}

static bool may_wait(Timeout timeout, uint64_t since, Error *error) {
    if (timeout.cancel && *timeout.cancel)
        return FAIL(error, ERROR_SYSTEM, "reading was cancelled");
    if (timeout.seconds > 0 && clock_seconds_since(since) > timeout.seconds)
        return FAIL(error, ERROR_SYSTEM,
                    "timed out: no data came for %g s; check what feeds it, or raise --timeout",
                    timeout.seconds);
    return true;
}

static bool await_success(Pipe *pipe, Timeout timeout, uint64_t since, Error *error) {
    int status = 0;
    pid_t ended;
    while ((ended = waitpid(pipe->command, &status, WNOHANG)) == 0) {
        if (!may_wait(timeout, since, error))
            return false;
        poll(NULL, 0, EXIT_POLL_MS);
    }
    pipe->command = 0;
    if (ended < 0)
        return FAIL(error, ERROR_SYSTEM, "can't learn how the command ended: %s",
                    errno_text(errno));
    if (WIFSIGNALED(status))
        return FAIL(error, ERROR_SYSTEM, "the command was ended by signal %d", WTERMSIG(status));
    if (WEXITSTATUS(status))
        return FAIL(error, ERROR_SYSTEM, "the command failed with exit status %d",
                    WEXITSTATUS(status));
    return true;
}

bool pipe_read(Pipe *pipe, Timeout timeout, void *out, size_t capacity, size_t *got, Error *error) {
    uint64_t since = clock_now();
    do {
        struct pollfd waited = {.fd = pipe->descriptor, .events = POLLIN};
        if (poll(&waited, 1, CANCEL_POLL_MS) <= 0)
            continue;
        ssize_t count = read(pipe->descriptor, out, capacity);
        if (count >= 0) {
            *got = count;
            return count > 0 || !pipe->command || await_success(pipe, timeout, since, error);
        }
        if (errno != EINTR && errno != EAGAIN)
            return FAIL(error, ERROR_SYSTEM, "can't be read: %s", errno_text(errno));
    } while (may_wait(timeout, since, error));
    return false;
}

uint64_t pipe_shard_distance(const char *first, const char *command) {
    size_t same = 0;
    while (first[same] && first[same] == command[same])
        same++;
    while (same && isdigit((uint8_t)first[same - 1]))
        same--;
    return strtoull(command + same, NULL, 10) - strtoull(first + same, NULL, 10);
}
