#include "engine/pool/fork_server.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "engine/own_signals.h"
#include "engine/pool/thread_pool.h"
#include "kernel/opencv.h"

enum {
    /* Workers that crash this often running, on no sample, will not do better. */
    MOST_IDLE_CRASHES = 8,
    /* A worker in an uninterruptible read outlives its kill, and is not waited for longer. */
    STOP_MILLISECONDS = 2000,
};

typedef struct {
    const SharedState *shared;
    int lifeline, deaths_fd;
    int worker_count, threads_each;
    pid_t *workers;
    int idle_crashes;
} ForkLoop;

/* They reach the job's whole process group. It is for the engine to act on them. */
static const int JOB_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGPIPE};

static void pass_over(int signal_number) {
    (void)signal_number;
}

/* A program that the host's code starts would inherit ignored and blocked signals, and then
 * couldn't be terminated. It inherits no handler. */
static void keep_signals_from_programs(void) {
    for (size_t i = 0; i < COUNT_OF(JOB_SIGNALS); i++)
        sigaction(JOB_SIGNALS[i],
                  &(struct sigaction){.sa_handler = pass_over, .sa_flags = SA_RESTART}, NULL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static _Noreturn void be_worker(const ForkLoop *server, int number, pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(0);
    prctl(PR_SET_NAME, "stoker-worker");
    close(server->lifeline);
    close(server->deaths_fd);
    if (server->shared->dataset->host)
        keep_signals_from_programs();
    /* A library that is loaded later reads this; one loaded already is held by each thread. */
    setenv("OMP_NUM_THREADS", "1", 1);
    opencv_set_threads((int)server->shared->dataset->settings->workers.mp_opencv_num_threads);
    pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    pthread_rwlock_t *turns = server->threads_each > 1 ? &lock : NULL;
    int first = number * server->threads_each;
    Error error;
    if (turns &&
        !thread_pool_start(server->shared, first + 1, server->threads_each - 1, turns, &error)) {
        notice("%s", error.message);
        _exit(1);
    }
    worker_run(worker_create(server->shared, first, turns));
    _exit(1); /* the board stops only when a sibling's threads can't start */
}

/* A host has its own work to do around a fork. */
static pid_t fork_for(const SharedState *shared) {
    const Host *host = shared->dataset->host;
    if (!host)
        return fork();
    Error unwanted = {0};
    HostCall call = {HOST_FORK, .number = -EINTR, .error = &unwanted};
    host_call(host, &call);
    errno = call.number < 0 ? (int)-call.number : errno;
    return (pid_t)MAX(call.number, -1);
}

static bool start_worker(ForkLoop *server, int number, Error *error) {
    pid_t parent = getpid();
    pid_t pid = fork_for(server->shared);
    if (pid == 0)
        be_worker(server, number, parent);
    server->workers[number] = pid;
    return pid > 0 || FAIL(error, ERROR_SYSTEM,
                           "can't fork a worker: %s; lower --workers, or use --thread-pool",
                           errno_text(errno));
}

/* Returns whether the thread was on a row. */
static bool recover_thread(const SharedState *shared, int thread, int harm) {
    WorkerStatus *status = shared_state_status(shared, thread);
    RowRef at = {status->slot, status->row};
    bool was_on_row = status->stage > STAGE_CLAIM && board_is_owned(shared->board, at, thread);
    if (was_on_row)
        shared_state_slot(shared, at.slot).rows[at.row].harm += harm;
    status->stage = STAGE_IDLE;
    board_recover(shared->board, thread);
    return was_on_row;
}

static bool replace_worker(ForkLoop *server, int number, int status, Error *error) {
    bool was_killed = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    const char *cause = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited";
    bool was_on_row = false;
    for (int i = 0; i < server->threads_each; i++)
        was_on_row |= recover_thread(server->shared, number * server->threads_each + i,
                                     was_killed ? HARM_KILL : HARM_CRASH);
    server->workers[number] = 0;
    server->idle_crashes = was_killed || was_on_row ? 0 : server->idle_crashes + 1;
    if (server->idle_crashes == MOST_IDLE_CRASHES)
        return FAIL(error, ERROR_SYSTEM, "workers keep dying before they reach a sample (%s)",
                    cause);
    notice("warning: worker %d died (%s); another redoes its rows", number, cause);
    return start_worker(server, number, error);
}

static bool replace_dead_workers(ForkLoop *server, Error *error) {
    struct signalfd_siginfo unused;
    while (read(server->deaths_fd, &unused, sizeof unused) > 0)
        continue;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        for (int number = 0; number < server->worker_count; number++) {
            if (server->workers[number] == pid && !replace_worker(server, number, status, error))
                return false;
        }
    }
    return true;
}

/* True when the engine has gone. */
static bool serve(ForkLoop *server, Error *error) {
    if (server->deaths_fd < 0)
        return FAIL(error, ERROR_SYSTEM, "can't watch the workers: %s", errno_text(errno));
    for (int number = 0; number < server->worker_count; number++) {
        if (!start_worker(server, number, error))
            return false;
    }
    for (;;) {
        struct pollfd watched[] = {{server->lifeline, POLLIN, 0}, {server->deaths_fd, POLLIN, 0}};
        poll(watched, COUNT_OF(watched), -1);
        if (watched[0].revents)
            return true;
        if (!replace_dead_workers(server, error))
            return false;
    }
}

static int take_over_signals(void) {
    for (size_t i = 0; i < COUNT_OF(JOB_SIGNALS); i++)
        signal(JOB_SIGNALS[i], SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigset_t deaths;
    sigemptyset(&deaths);
    sigaddset(&deaths, SIGCHLD);
    sigprocmask(SIG_SETMASK, &deaths, NULL);
    return signalfd(-1, &deaths, SFD_NONBLOCK | SFD_CLOEXEC);
}

static const char OWN_CHILDREN[] = "/proc/thread-self/children";

static void kill_adopted(void) {
    FILE *list = fopen(OWN_CHILDREN, "re");
    if (!list)
        return;
    for (char word[16]; fscanf(list, "%15s", word) == 1;) {
        pid_t child = (pid_t)strtol(word, NULL, 10);
        if (child > 0)
            kill(child, SIGKILL);
    }
    fclose(list);
}

static _Noreturn void be_server(const SharedState *shared, int lifeline) {
    const Settings *settings = shared->dataset->settings;
    prctl(PR_SET_NAME, "stoker-forks");
    /* So that it sees the lifeline close even if it was stopped. */
    prctl(PR_SET_PDEATHSIG, SIGCONT);
    if (!shared->dataset->host) /* what a plug-in prints must not enter the stream */
        dup2(STDERR_FILENO, STDOUT_FILENO);
    /* So that what the host's code starts ends with the workers. */
    bool adopts = shared->dataset->host && access(OWN_CHILDREN, R_OK) == 0 &&
                  prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
    ForkLoop server = {.shared = shared,
                       .lifeline = lifeline,
                       .workers = must_calloc(settings->workers.count, sizeof(pid_t)),
                       .worker_count = (int)settings->workers.count,
                       .threads_each = (int)settings->workers.mp_worker_nthreads};
    server.deaths_fd = take_over_signals();
    Error error;
    if (!serve(&server, &error))
        send(lifeline, &error, sizeof error, MSG_NOSIGNAL);
    for (int number = 0; number < server.worker_count; number++) {
        if (server.workers[number] > 0)
            kill(server.workers[number], SIGKILL);
    }
    do {
        if (adopts)
            kill_adopted();
    } while (wait(NULL) > 0);
    _exit(0);
}

static const char SERVER_KILLED[] = "the fork server was killed, and its workers with it";

/* A server that fails sends its reason first, which the engine reports in its turn. */
static void end_if_server_was_killed(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    int saved = errno;
    if (recv(info->si_fd, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) == 0) {
        notice("%s", SERVER_KILLED);
        _exit(1);
    }
    errno = saved;
}

/* By a signal, since the engine may be blocked for long in writing to its consumer. */
static void follow_server(int lifeline) {
    struct sigaction action = {.sa_sigaction = end_if_server_was_killed,
                               .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGNAL_FORK_SERVER_ENDED, &action, NULL);
    fcntl(lifeline, F_SETSIG, SIGNAL_FORK_SERVER_ENDED);
    fcntl(lifeline, F_SETOWN, getpid());
    fcntl(lifeline, F_SETFL, O_ASYNC);
}

bool fork_server_start(ForkServer *server, const SharedState *shared, Error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL(error, ERROR_SYSTEM, "can't make a socket: %s", errno_text(errno));
    fflush(NULL);
    pid_t pid = fork_for(shared);
    if (pid == 0) {
        close(ends[0]);
        be_server(shared, ends[1]);
    }
    if (pid < 0) {
        error_set(error, ERROR_SYSTEM, "can't fork: %s; use --thread-pool", errno_text(errno));
        close(ends[0]);
    } else {
        *server = (ForkServer){pid, ends[0]};
        follow_server(ends[0]);
    }
    close(ends[1]);
    return pid > 0;
}

void fork_server_explain(const ForkServer *server, Error *error) {
    if (recv(server->lifeline, error, sizeof *error, MSG_PEEK | MSG_DONTWAIT) !=
        (ssize_t)sizeof *error)
        error_set(error, ERROR_SYSTEM, "%s", SERVER_KILLED);
}

void fork_server_stop(ForkServer *server) {
    if (!server->pid)
        return;
    fcntl(server->lifeline, F_SETFL, 0);
    shutdown(server->lifeline, SHUT_WR);
    if (poll(&(struct pollfd){.fd = server->lifeline}, 1, STOP_MILLISECONDS) <= 0)
        kill(server->pid, SIGKILL);
    while (waitpid(server->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    close(server->lifeline);
    server->pid = 0;
}
