/* The link to an engine in a process of its own. */
#pragma once

#include "client/link.h"

/* As stoker_open with STOKER_OPEN_NO_WAIT, where the caller has started the engine's process, and
 * will reap it. Takes `socket`, after a failure too. */
stoker_loader *spawned_link_connect(int socket, const char *const *words, unsigned flags,
                                    Error *error);
