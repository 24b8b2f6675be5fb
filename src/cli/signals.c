#include "cli/signals.h"

#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/macros.h"

enum { WAIT_MILLISECONDS = 500, DESCRIPTORS_SEARCHED = 1024 };

/* Having no globals, the handler finds the fork server's lifeline by its kind. The server would end
 * without this too, but an instant after us, and as an orphan. */
static void end_process(int number) {
    bool has_cut = false;
    for (int fd = STDERR_FILENO + 1; fd < DESCRIPTORS_SEARCHED; fd++) {
        int type;
        socklen_t size = sizeof type;
        if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_SEQPACKET)
            has_cut |= close(fd) == 0;
    }
    for (int waited = 0; has_cut && waited < WAIT_MILLISECONDS; waited++) {
        if (waitpid(-1, NULL, WNOHANG) < 0)
            break;
        poll(NULL, 0, 1);
    }
    _exit(128 + number);
}

void signals_end_cleanly(void) {
    static const int ENDING[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    struct sigaction action = {.sa_handler = end_process};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(ENDING); i++) {
        struct sigaction before;
        sigaction(ENDING[i], NULL, &before);
        /* A script's `&` ignores INT, yet a user who sends it means it. */
        if (ENDING[i] != SIGHUP || before.sa_handler != SIG_IGN)
            sigaction(ENDING[i], &action, NULL);
    }
    signal(SIGXFSZ, SIG_IGN); /* the write fails instead, and names its file */
}
