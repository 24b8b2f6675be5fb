#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/memory.h"

typedef struct {
    void (*task)(void *context, size_t item);
    void *context;
    size_t count;
    atomic_size_t next;
} Loop;

static void *take_items(void *argument) {
    Loop *loop = argument;
    for (size_t item; (item = atomic_fetch_add(&loop->next, 1)) < loop->count;)
        loop->task(loop->context, item);
    return NULL;
}

void parallel_for(size_t count, int threads, void (*task)(void *context, size_t item),
                  void *context) {
    Loop loop = {.task = task, .context = context, .count = count};
    size_t wanted = MIN(count, (size_t)MAX(threads, 1));
    pthread_t *helpers = must_calloc(wanted, sizeof *helpers);
    size_t started = 0;
    /* A thread that can't start only makes the loop slower. */
    while (started + 1 < wanted && pthread_create(&helpers[started], NULL, take_items, &loop) == 0)
        started++;
    take_items(&loop);
    while (started)
        pthread_join(helpers[--started], NULL);
    free(helpers);
}
