/* The engine's side of libstoker's socket. */
#pragma once

#include "base/host.h"
#include "config/settings.h"

/* Serves until the consumer closes or `parent` ends, and returns an exit status. It takes over the
 * process's signals. `host` may be NULL. */
int serve_trainer(int socket, int parent, const Host *host);

/* From the words of stoker_open, and the environment. Free `settings` after a failure too. */
bool serve_load_settings(int count, char *const *words, Settings *settings, Error *error);
