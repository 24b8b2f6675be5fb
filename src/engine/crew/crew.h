/* The workers, in whichever mode the settings ask for, and the watch over them. */
#pragma once

#include "engine/workshop.h"

typedef struct Crew Crew;

Crew *crew_start(const Workshop *shop, Error *error);
/* Returns whether the workshop may be closed: see thread_pool_stop. */
bool crew_stop(Crew *crew);

/* Call it while rows are posted. With --workers 0 it does some of the work. It fails on a timeout,
 * and when workers can no longer be had. */
bool crew_attend(Crew *crew, Error *error);

/* As engine_watch_output. */
void crew_watch_output(Crew *crew, int fd);

/* As engine_wait. `has_work` says whether rows are posted. With a `nap`, in nanoseconds, it sleeps
 * that long through finished batches. */
bool crew_wait(Crew *crew, bool has_work, int other_fd, int timeout_ms, uint64_t nap);
