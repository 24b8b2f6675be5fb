/* Fetches a reader's remote extents on a thread of its own, so that they keep moving while the
 * worker decodes. The functions are for the reader's thread. */
#pragma once

#include "io/read.h"
#include "io/timeout.h"

typedef struct Fetcher Fetcher;

/* At most `most_reads` may be started and not yet waited for. */
Fetcher *fetcher_create(Timeout timeout, int most_reads, Error *error);
/* Drops the reads that are under way. */
void fetcher_destroy(Fetcher *fetcher);

/* False where the disk cache had the bytes, so that there is nothing to wait for. */
bool fetcher_start(Fetcher *fetcher, Read *read);
/* Leaves `read` with its bytes or its error. */
void fetcher_wait(Fetcher *fetcher, Read *read);
