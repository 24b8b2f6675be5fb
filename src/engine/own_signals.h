/* The signals that the engine's process asks the kernel for. They are listed in one place because a
 * signal has only one handler. */
#pragma once

#include <signal.h>

#define SIGNAL_WATCHDOG (SIGRTMIN + 0)
#define SIGNAL_FORK_SERVER_ENDED (SIGRTMIN + 1)
#define SIGNAL_PARENT_ENDED (SIGRTMIN + 2)
