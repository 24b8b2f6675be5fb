#include "io/remote/fetcher.h"

#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/bounds.h"
#include "base/memory.h"
#include "io/remote/client.h"
#include "io/remote/network.h"

/* The thread is woken once this part of the jobs is new to it. Requests then go out, and answers
 * come in, several at a time, with fewer switches between threads. */
enum { NEW_PART = 8 };

enum { MOST_ERRANDS = 8 };

typedef enum { JOB_FREE, JOB_POSTED, JOB_RUNNING, JOB_DONE } JobStep;

struct Fetcher {
    Client *client;
    DiskCache *cache; /* or NULL */
    pthread_t thread;
    int count;
    Download *downloads; /* each is the thread's until its job is done */
    bool *is_running;    /* likewise; so the thread may read that job without the lock */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t delivered;
    bool is_stopping;
    int busy_count, posted_count;
    struct {
        JobStep step;
        Read *read;
        Errand errand;
    } jobs[];
};

/* One byte shows whether an object is still the same. It lands behind the cached ones. */
static HttpRange range_for(Read *read, const Errand *errand) {
    const Extent *extent = &errand->extent;
    if (errand->kept_version)
        return (HttpRange){.url = extent->path, .size = 1, .is_alone = true, .out = &read->buffer};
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
            HttpRange range = range_for(fetcher->jobs[i].read, &fetcher->jobs[i].errand);
            client_start(fetcher->client, &fetcher->downloads[i], &range);
            fetcher->is_running[i] = true;
            *step = JOB_RUNNING;
        }
        if (*step == JOB_RUNNING && fetcher->downloads[i].is_done) {
            fetcher->is_running[i] = false;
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

/* Here, and not when the reader's thread gets to them, since others may be waiting. */
static void keep_finished(const Fetcher *fetcher) {
    for (int i = 0; fetcher->cache && i < fetcher->count; i++) {
        const Transfer *transfer = &fetcher->downloads[i].transfer;
        if (fetcher->is_running[i] && fetcher->downloads[i].is_done &&
            transfer->error.kind == ERROR_NONE && !fetcher->jobs[i].errand.kept_version)
            disk_cache_put(fetcher->cache, &fetcher->jobs[i].errand, transfer_proof(transfer),
                           buffer_bytes(transfer->range.out));
    }
}

static void *run_jobs(void *context) {
    Fetcher *fetcher = context;
    while (exchange(fetcher)) {
        client_work(fetcher->client);
        keep_finished(fetcher);
    }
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
    free(fetcher->is_running);
    free(fetcher);
}

Fetcher *fetcher_create(Timeout timeout, int most_reads, Error *error) {
    Fetcher *fetcher = must_calloc(1, sizeof *fetcher + most_reads * sizeof *fetcher->jobs);
    fetcher->count = most_reads;
    fetcher->downloads = must_calloc(most_reads, sizeof *fetcher->downloads);
    fetcher->is_running = must_calloc(most_reads, sizeof(bool));
    pthread_mutex_init(&fetcher->lock, NULL);
    pthread_cond_init(&fetcher->delivered, NULL);
    fetcher->client = client_create(timeout, error);
    fetcher->cache = network_cache(timeout.network);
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

/* With NULL, a free one. It is `count` where there is none. */
static int job_of(const Fetcher *fetcher, const Read *read) {
    int number = 0;
    while (number < fetcher->count && fetcher->jobs[number].read != read)
        number++;
    return number;
}

static bool is_wake_due(const Fetcher *fetcher) {
    return fetcher->posted_count * NEW_PART >= fetcher->busy_count;
}

static void post(Fetcher *fetcher, Read *read, Errand errand) {
    pthread_mutex_lock(&fetcher->lock);
    int number = job_of(fetcher, NULL);
    fetcher->jobs[number].read = read;
    fetcher->jobs[number].errand = errand;
    fetcher->jobs[number].step = JOB_POSTED;
    fetcher->busy_count++;
    fetcher->posted_count++;
    bool wakes = is_wake_due(fetcher);
    pthread_mutex_unlock(&fetcher->lock);
    if (wakes)
        client_wake(fetcher->client);
}

static void add_slack(Buffer *buffer) {
    buffer_reserve(buffer, buffer->size + ARENA_SLACK);
    memset(buffer->data + buffer->size, 0, ARENA_SLACK);
}

static CacheAnswer look_up_or_post(Fetcher *fetcher, Read *read) {
    Errand errand = {.extent = read->extent};
    CacheAnswer answer = fetcher->cache
                             ? disk_cache_get(fetcher->cache, &read->extent, &errand, &read->buffer)
                             : CACHE_MISS;
    if (answer == CACHE_HIT)
        add_slack(&read->buffer);
    else if (answer != CACHE_COMING)
        post(fetcher, read, errand);
    return answer;
}

bool fetcher_start(Fetcher *fetcher, Read *read) {
    return look_up_or_post(fetcher, read) != CACHE_HIT;
}

/* For bytes that another read is fetching, which may be one that this thread has posted. */
static bool await_other(Fetcher *fetcher, Read *read) {
    CacheAnswer answer;
    while ((answer = look_up_or_post(fetcher, read)) == CACHE_COMING) {
        client_wake(fetcher->client);
        poll(NULL, 0, 1);
    }
    return answer == CACHE_HIT;
}

/* Returns the number that the job had. */
static int await(Fetcher *fetcher, const Read *read) {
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
    return number;
}

/* Leaves only the extent's bytes in the read, and returns whether the errand has brought them. */
static bool take_result(const Fetcher *fetcher, int job, Read *read) {
    const Transfer *transfer = &fetcher->downloads[job].transfer;
    const Errand *errand = &fetcher->jobs[job].errand;
    Buffer *buffer = &read->buffer;
    if (errand->kept_version) {
        CacheProof proof = transfer_proof(transfer);
        bool is_same = proof.is_lasting && versions_agree(proof.version, errand->kept_version);
        if (is_same)
            disk_cache_confirm(fetcher->cache, &read->extent);
        buffer->size = is_same ? buffer->size - transfer->received : 0;
        return is_same;
    }
    if (!errand->is_blocks)
        return true;
    uint64_t skipped = read->extent.offset - errand->extent.offset;
    bool covers =
        read->extent.offset >= errand->extent.offset && skipped + read->extent.size <= buffer->size;
    if (covers)
        memmove(buffer->data, buffer->data + skipped, read->extent.size);
    buffer->size = covers ? read->extent.size : 0;
    return covers;
}

/* Blocks that lay apart may take an errand each. In the end the extent is fetched as it is. */
void fetcher_wait(Fetcher *fetcher, Read *read) {
    const Transfer *transfer;
    for (int errands = 1;; errands++) {
        if (job_of(fetcher, read) == fetcher->count && await_other(fetcher, read))
            return;
        int job = await(fetcher, read);
        transfer = &fetcher->downloads[job].transfer;
        if (transfer->error.kind != ERROR_NONE || take_result(fetcher, job, read))
            break;
        if (errands == MOST_ERRANDS || !fetcher->jobs[job].errand.is_blocks)
            post(fetcher, read, (Errand){.extent = read->extent});
    }
    uint64_t size = read->extent.size;
    if (transfer->error.kind != ERROR_NONE)
        read->error = transfer->error;
    else if (size != EXTENT_WHOLE_FILE && read->buffer.size < size)
        error_set(&read->error, ERROR_SYSTEM,
                  "the object ends %" PRIu64 " bytes early; it was cut short or has changed",
                  size - read->buffer.size);
    add_slack(&read->buffer);
}
