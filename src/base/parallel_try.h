/* Set-up work that runs in parallel and may fail. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* Calls `task` for each item in [0, count), on enough threads to hide a disk's delays. After a
 * failure later items may be left out; the error is that of the first item that fails. */
bool parallel_try(size_t count, bool (*task)(void *context, size_t item, Error *error),
                  void *context, Error *error);
/* The same on up to so many threads. */
bool parallel_try_on(int threads, size_t count,
                     bool (*task)(void *context, size_t item, Error *error), void *context,
                     Error *error);
