#include "io/remote/fetcher.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/bounds.h"
#include "base/memory.h"
#include "io/remote/client.h"

/* The thread is woken once this part of the jobs is new to it. Requests then go out, and answers
 * come in, several at a time, with fewer switches between threads. */
enum { NEW_PART = 8 };

typedef enum { JOB_FREE, JOB_POSTED, JOB_RUNNING, JOB_DONE } JobStep;

struct Fetcher {
    Client *client;
    pthread_t thread;
    int count;
    Download *downloads; /* each is the thread's until its job is done */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t delivered;
    bool is_stopping;
    int busy_count, posted_count;
    struct {
        JobStep step;
        Read *read;
    } jobs[];
};

static HttpRange range_for(Read *read) {
    const Extent *extent = &read->extent;
    return (HttpRange){.url = extent->path,
                       .offset = extent->offset,
                       .size = extent->size == EXTENT_WHOLE_FILE ? SIZE_UNKNOWN : extent->size,
                       .version = extent->version,
                       .limit = LIMIT_SAMPLE_BYTES,
                       .decodes = extent->size == EXTENT_WHOLE_FILE,
                       .out = &read->buffer};
}

/* Takes the posted jobs and hands back the finished ones. False when it is time to stop. */
static bool exchange(Fetcher *fetcher) {
    bool has_delivered = false;
    pthread_mutex_lock(&fetcher->lock);
    for (int i = 0; i < fetcher->count; i++) {
        JobStep *step = &fetcher->jobs[i].step;
        if (*step == JOB_POSTED) {
            HttpRange range = range_for(fetcher->jobs[i].read);
            client_start(fetcher->client, &fetcher->downloads[i], &range);
            *step = JOB_RUNNING;
        }
        if (*step == JOB_RUNNING && fetcher->downloads[i].is_done) {
            *step = JOB_DONE;
            has_delivered = true;
        }
    }
    fetcher->posted_count = 0;
    bool goes_on = !fetcher->is_stopping;
    pthread_mutex_unlock(&fetcher->lock);
    if (has_delivered)
        pthread_cond_signal(&fetcher->delivered);
    return goes_on;
}

static void *run_jobs(void *context) {
    Fetcher *fetcher = context;
    while (exchange(fetcher))
        client_work(fetcher->client);
    return NULL;
}

/* Signals are left to the threads that expect them. */
static bool start_thread(Fetcher *fetcher, Error *error) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(&fetcher->thread, NULL, run_jobs, fetcher);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code == 0 ||
           FAIL(error, ERROR_SYSTEM, "can't start a thread: %s; lower --workers", errno_text(code));
}

static void free_fetcher(Fetcher *fetcher) {
    client_destroy(fetcher->client);
    pthread_cond_destroy(&fetcher->delivered);
    pthread_mutex_destroy(&fetcher->lock);
    free(fetcher->downloads);
    free(fetcher);
}

Fetcher *fetcher_create(double timeout, int most_reads, Error *error) {
    Fetcher *fetcher = must_calloc(1, sizeof *fetcher + most_reads * sizeof *fetcher->jobs);
    fetcher->count = most_reads;
    fetcher->downloads = must_calloc(most_reads, sizeof *fetcher->downloads);
    pthread_mutex_init(&fetcher->lock, NULL);
    pthread_cond_init(&fetcher->delivered, NULL);
    fetcher->client = client_create((Timeout){.seconds = timeout}, error);
    if (fetcher->client && start_thread(fetcher, error))
        return fetcher;
    free_fetcher(fetcher);
    return NULL;
}

void fetcher_destroy(Fetcher *fetcher) {
    if (!fetcher)
        return;
    pthread_mutex_lock(&fetcher->lock);
    fetcher->is_stopping = true;
    pthread_mutex_unlock(&fetcher->lock);
    client_wake(fetcher->client);
    pthread_join(fetcher->thread, NULL);
    free_fetcher(fetcher);
}

/* With NULL, a free one. */
static int job_of(const Fetcher *fetcher, const Read *read) {
    int number = 0;
    while (fetcher->jobs[number].read != read)
        number++;
    return number;
}

static bool is_wake_due(const Fetcher *fetcher) {
    return fetcher->posted_count * NEW_PART >= fetcher->busy_count;
}

void fetcher_start(Fetcher *fetcher, Read *read) {
    pthread_mutex_lock(&fetcher->lock);
    int number = job_of(fetcher, NULL);
    fetcher->jobs[number].read = read;
    fetcher->jobs[number].step = JOB_POSTED;
    fetcher->busy_count++;
    fetcher->posted_count++;
    bool wakes = is_wake_due(fetcher);
    pthread_mutex_unlock(&fetcher->lock);
    if (wakes)
        client_wake(fetcher->client);
}

void fetcher_wait(Fetcher *fetcher, Read *read) {
    pthread_mutex_lock(&fetcher->lock);
    int number = job_of(fetcher, read);
    if (is_wake_due(fetcher) || fetcher->jobs[number].step == JOB_POSTED)
        client_wake(fetcher->client);
    while (fetcher->jobs[number].step != JOB_DONE)
        pthread_cond_wait(&fetcher->delivered, &fetcher->lock);
    fetcher->busy_count--;
    fetcher->jobs[number].read = NULL;
    fetcher->jobs[number].step = JOB_FREE;
    pthread_mutex_unlock(&fetcher->lock);

    const Transfer *transfer = &fetcher->downloads[number].transfer;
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
