#include "io/remote/courier.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/bounds.h"
#include "base/memory.h"
#include "io/remote/client.h"

/* The thread is woken once this part of the errands is new to it. Requests then go out, and answers
 * come in, several at a time, with fewer switches between threads. */
enum { NEW_PART = 8 };

typedef enum { ERRAND_FREE, ERRAND_POSTED, ERRAND_RUNNING, ERRAND_DONE } ErrandStep;

struct Courier {
    Client *client;
    pthread_t thread;
    int count;
    Download *downloads; /* each is the thread's until its errand is done */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t delivered;
    bool is_stopping;
    int busy_count, posted_count;
    struct {
        ErrandStep step;
        Read *read;
    } errands[];
};

static Wish wish_for(Read *read) {
    const Extent *extent = &read->extent;
    return (Wish){.url = extent->path,
                  .offset = extent->offset,
                  .size = extent->size == EXTENT_WHOLE_FILE ? SIZE_UNKNOWN : extent->size,
                  .version = extent->version,
                  .limit = LIMIT_SAMPLE_BYTES,
                  .out = &read->buffer};
}

/* Takes the posted errands and hands back the finished ones. False when it is time to stop. */
static bool exchange(Courier *courier) {
    bool has_delivered = false;
    pthread_mutex_lock(&courier->lock);
    for (int i = 0; i < courier->count; i++) {
        ErrandStep *step = &courier->errands[i].step;
        if (*step == ERRAND_POSTED) {
            Wish wish = wish_for(courier->errands[i].read);
            client_start(courier->client, &courier->downloads[i], &wish);
            *step = ERRAND_RUNNING;
        }
        if (*step == ERRAND_RUNNING && courier->downloads[i].is_done) {
            *step = ERRAND_DONE;
            has_delivered = true;
        }
    }
    courier->posted_count = 0;
    bool goes_on = !courier->is_stopping;
    pthread_mutex_unlock(&courier->lock);
    if (has_delivered)
        pthread_cond_signal(&courier->delivered);
    return goes_on;
}

static void *run_errands(void *context) {
    Courier *courier = context;
    while (exchange(courier))
        client_work(courier->client);
    return NULL;
}

/* Signals are left to the threads that expect them. */
static bool start_thread(Courier *courier, Error *error) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(&courier->thread, NULL, run_errands, courier);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code == 0 ||
           FAIL(error, ERROR_SYSTEM, "can't start a thread: %s; lower --workers", strerror(code));
}

static void free_courier(Courier *courier) {
    client_destroy(courier->client);
    pthread_cond_destroy(&courier->delivered);
    pthread_mutex_destroy(&courier->lock);
    free(courier->downloads);
    free(courier);
}

Courier *courier_create(double timeout, int most_reads, Error *error) {
    Courier *courier = must_calloc(1, sizeof *courier + most_reads * sizeof *courier->errands);
    courier->count = most_reads;
    courier->downloads = must_calloc(most_reads, sizeof *courier->downloads);
    pthread_mutex_init(&courier->lock, NULL);
    pthread_cond_init(&courier->delivered, NULL);
    courier->client = client_create((Patience){.timeout = timeout}, error);
    if (courier->client && start_thread(courier, error))
        return courier;
    free_courier(courier);
    return NULL;
}

void courier_destroy(Courier *courier) {
    if (!courier)
        return;
    pthread_mutex_lock(&courier->lock);
    courier->is_stopping = true;
    pthread_mutex_unlock(&courier->lock);
    client_wake(courier->client);
    pthread_join(courier->thread, NULL);
    free_courier(courier);
}

/* With NULL, a free one. */
static int errand_of(const Courier *courier, const Read *read) {
    int number = 0;
    while (courier->errands[number].read != read)
        number++;
    return number;
}

static bool is_wake_due(const Courier *courier) {
    return courier->posted_count * NEW_PART >= courier->busy_count;
}

void courier_start(Courier *courier, Read *read) {
    pthread_mutex_lock(&courier->lock);
    int number = errand_of(courier, NULL);
    courier->errands[number].read = read;
    courier->errands[number].step = ERRAND_POSTED;
    courier->busy_count++;
    courier->posted_count++;
    bool wakes = is_wake_due(courier);
    pthread_mutex_unlock(&courier->lock);
    if (wakes)
        client_wake(courier->client);
}

void courier_wait(Courier *courier, Read *read) {
    pthread_mutex_lock(&courier->lock);
    int number = errand_of(courier, read);
    if (is_wake_due(courier) || courier->errands[number].step == ERRAND_POSTED)
        client_wake(courier->client);
    while (courier->errands[number].step != ERRAND_DONE)
        pthread_cond_wait(&courier->delivered, &courier->lock);
    courier->busy_count--;
    courier->errands[number].read = NULL;
    courier->errands[number].step = ERRAND_FREE;
    pthread_mutex_unlock(&courier->lock);

    const Transfer *transfer = &courier->downloads[number].transfer;
    uint64_t size = read->extent.size;
    if (transfer->error.kind != ERROR_NONE)
        read->error = transfer->error;
    else if (size != EXTENT_WHOLE_FILE && read->buffer.size < size)
        error_set(&read->error, ERROR_SYSTEM,
                  "the object ends %" PRIu64 " bytes early; it was cut short or has changed",
                  size - read->buffer.size);
    buffer_reserve(&read->buffer, read->buffer.size + ARENA_SLACK);
    memset(read->buffer.data + read->buffer.size, 0, ARENA_SLACK);
}
