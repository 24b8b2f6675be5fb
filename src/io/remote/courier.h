/* Fetches a reader's remote extents on a thread of its own, so that they keep moving while the
 * worker decodes. The functions are for the reader's thread. */
#pragma once

#include "io/read.h"

typedef struct Courier Courier;

/* At most `most_reads` may be started and not yet waited for. */
Courier *courier_create(double timeout, int most_reads, Error *error);
/* Drops the reads that are under way. */
void courier_destroy(Courier *courier);

void courier_start(Courier *courier, Read *read);
/* Leaves `read` with its bytes or its error. */
void courier_wait(Courier *courier, Read *read);
