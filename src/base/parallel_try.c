#include "base/parallel_try.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/machine.h"
#include "base/parallel.h"

enum { FEWEST_THREADS = 4, MOST_THREADS = 16 };

typedef struct {
    bool (*task)(void *context, size_t item, Error *error);
    void *context;
    atomic_size_t first_failed;
    Error *error;
    pthread_mutex_t lock; /* for writing the two above */
} Attempt;

static void try_item(void *context, size_t item) {
    Attempt *attempt = context;
    Error error;
    if (item > attempt->first_failed || attempt->task(attempt->context, item, &error))
        return;
    pthread_mutex_lock(&attempt->lock);
    if (item < attempt->first_failed) {
        attempt->first_failed = item;
        *attempt->error = error;
    }
    pthread_mutex_unlock(&attempt->lock);
}

bool parallel_try_on(int threads, size_t count,
                     bool (*task)(void *context, size_t item, Error *error), void *context,
                     Error *error) {
    Attempt attempt = {task, context, count, error, PTHREAD_MUTEX_INITIALIZER};
    parallel_for(count, threads, try_item, &attempt);
    return attempt.first_failed == count;
}

bool parallel_try(size_t count, bool (*task)(void *context, size_t item, Error *error),
                  void *context, Error *error) {
    int cpus = count > FEWEST_THREADS ? machine_usable_cpus() : 1;
    return parallel_try_on(CLAMP(cpus, FEWEST_THREADS, MOST_THREADS), count, task, context, error);
}
