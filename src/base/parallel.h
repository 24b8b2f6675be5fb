/* Short-lived threads for set-up work. All are joined on return, so it is safe to fork after. */
#pragma once

#include <stddef.h>

/* Calls `task` once for each item in [0, count), on up to `threads` threads, the caller's too. */
void parallel_for(size_t count, int threads, void (*task)(void *context, size_t item),
                  void *context);
