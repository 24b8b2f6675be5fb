/* --timeout. It counts only time that it has watched pass, so neither a suspended job nor a
 * consumer that stays away can trip it. */
#pragma once

#include "engine/shared_state.h"

typedef struct Watchdog Watchdog;

Watchdog *watchdog_create(const SharedState *shared);
void watchdog_destroy(Watchdog *watchdog);

/* Call watchdog_check about this often while rows are posted. */
int watchdog_interval_ms(const Watchdog *watchdog);
/* False, naming rank, stage and file, once a sample has taken too long. */
bool watchdog_check(Watchdog *watchdog, Error *error);

/* For --workers 0, where the only thread may be the stuck one: between these two calls a timer
 * signal does the checking, and ends the process with the message. A host's process is not ours to
 * end, so there they do nothing. */
void watchdog_arm(Watchdog *watchdog);
void watchdog_disarm(Watchdog *watchdog);
