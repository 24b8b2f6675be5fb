#include "client/staging.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_STREAM = 1 };

struct Staging {
    stoker_loader *loader;
    pid_t owner;          /* a forked child must leave CUDA alone */
    pthread_mutex_t lock; /* around `device`, and each loan's streams */
    Device *device;
    Loan *ahead[1 + DEVICE_AHEAD]; /* submitted, and not yet handed out */
    size_t ahead_count;
};

static bool is_owner(const Staging *staging) {
    return staging->owner == getpid();
}

static bool check_owner(const Staging *staging, Error *error) {
    return is_owner(staging) ||
           FAIL(error, ERROR_USAGE, "a forked child can't use the GPU: use the spawn start method");
}

Staging *staging_open(stoker_loader *loader, Error *error) {
    Staging *staging = calloc(1, sizeof *staging);
    if (!staging) {
        error_set(error, ERROR_SYSTEM, "out of memory");
        return NULL;
    }
    Link *link = loader->link;
    staging->device = device_open(link->device, link->ring, link->shape, error);
    if (!staging->device) {
        free(staging);
        return NULL;
    }
    staging->loader = loader;
    staging->owner = getpid();
    pthread_mutex_init(&staging->lock, NULL);
    return staging;
}

void staging_drop(Staging *staging) {
    while (staging->ahead_count > 0)
        stoker_batch_release(&staging->ahead[--staging->ahead_count]->view);
}

void staging_stop(Staging *staging) {
    staging_drop(staging);
    /* The consumer may be copying from a pinned batch that it still holds. */
    if (!is_owner(staging) || staging->loader->link->device.use == DEVICE_PINS)
        return;
    pthread_mutex_lock(&staging->lock);
    device_stop(staging->device);
    pthread_mutex_unlock(&staging->lock);
}

void staging_close(Staging *staging) {
    if (is_owner(staging)) {
        device_close(staging->device);
        pthread_mutex_destroy(&staging->lock);
    }
    free(staging);
}

/* Returns the slots that the device has finished with. With `wait`, it waits for as many as the
 * engine needs to make progress. */
static bool reclaim_slots(Staging *staging, bool wait, Error *error) {
    stoker_loader *loader = staging->loader;
    for (;;) {
        bool starved = loader->slots_held > loader->link->shape.lendable;
        int slot;
        pthread_mutex_lock(&staging->lock);
        bool reclaimed = device_reclaim(staging->device, wait && starved, &slot, error);
        pthread_mutex_unlock(&staging->lock);
        if (!reclaimed || slot == DEVICE_NO_SLOT)
            return reclaimed;
        loader_return_slot(loader, slot);
    }
}

static stoker_status receive(Staging *staging, int timeout_ms, Arrival *arrival, Error *error) {
    stoker_status status = loader_receive(staging->loader, 0, arrival, error);
    if (status != STOKER_AGAIN)
        return status;
    if (!reclaim_slots(staging, true, error))
        return status_of(error);
    return loader_receive(staging->loader, timeout_ms, arrival, error);
}

static stoker_status next_pinned(Staging *staging, int timeout_ms, Loan **loan, Error *error) {
    Arrival arrival;
    stoker_status status = receive(staging, timeout_ms, &arrival, error);
    if (status != STOKER_OK)
        return status;
    *loan = loan_from_ring(staging->loader, arrival, error);
    if (!*loan)
        return status_of(error);
    (*loan)->streams[(*loan)->stream_count++] = DEFAULT_STREAM;
    pthread_mutex_lock(&staging->lock);
    for (uint32_t i = 0; !(*loan)->copy && i < (*loan)->view.tensor_count; i++)
        (*loan)->tensors[i].pinned =
            device_has_pinned(staging->device, &(*loan)->header->tensors[i]);
    pthread_mutex_unlock(&staging->lock);
    return STOKER_OK;
}

static bool has_suffix(const char *name, const char *suffix) {
    const char *last = strrchr(name, '.');
    return last && strcmp(last, suffix) == 0;
}

static bool has_shapes(const Batch *batch, const char *values_name) {
    size_t stem = strrchr(values_name, '.') - values_name;
    for (const BatchTensor *at = batch->tensors; at < batch->tensors + batch->tensor_count; at++)
        if (strncmp(at->name, values_name, stem) == 0 && strcmp(at->name + stem, ".shapes") == 0)
            return true;
    return false;
}

/* Text, undecoded bytes, and what cuts a ragged field into rows. */
static bool is_read_on_host(const Batch *batch, const BatchTensor *tensor) {
    if (has_suffix(tensor->name, ".values"))
        return tensor->dtype == DTYPE_U8 && tensor->rank == 1 && !has_shapes(batch, tensor->name);
    return has_suffix(tensor->name, ".offsets") || has_suffix(tensor->name, ".shapes");
}

static bool submit(Staging *staging, Arrival arrival, Error *error) {
    Link *link = staging->loader->link;
    const Batch *batch = (const Batch *)(link->ring + arrival.offset);
    bool stays[BATCH_MAX_TENSORS];
    for (uint32_t i = 0; i < batch->tensor_count; i++)
        stays[i] = link->copies_back || is_read_on_host(batch, &batch->tensors[i]);

    pthread_mutex_lock(&staging->lock);
    DeviceBatch *staged = device_submit(staging->device, arrival.slot, batch, stays, error);
    bool queued =
        staged && (!link->copies_back || device_copy_back(staging->device, staged, error));
    Loan *loan = queued ? loan_from_device(staging->loader, staged, error) : NULL;
    if (staged && !loan)
        device_release(staging->device, staged, NULL, 0);
    pthread_mutex_unlock(&staging->lock);
    if (loan)
        staging->ahead[staging->ahead_count++] = loan;
    return loan;
}

static bool await_copy_back(Staging *staging, Loan *loan, Error *error) {
    pthread_mutex_lock(&staging->lock);
    bool copied = device_await(staging->device, loan->staged, error);
    pthread_mutex_unlock(&staging->lock);
    return copied;
}

/* The link repeats an end or a failure, so one that is met while running ahead comes again once the
 * batches before it have been handed out. */
static stoker_status next_finished(Staging *staging, int timeout_ms, Loan **loan, Error *error) {
    while (staging->ahead_count < COUNT_OF(staging->ahead)) {
        Arrival arrival;
        bool needed = staging->ahead_count == 0;
        stoker_status status = needed ? receive(staging, timeout_ms, &arrival, error)
                                      : loader_receive(staging->loader, 0, &arrival, error);
        if (status != STOKER_OK && needed)
            return status;
        if (status != STOKER_OK)
            break;
        if (!submit(staging, arrival, error))
            return status_of(error);
    }
    bool usable = staging->loader->link->copies_back
                      ? await_copy_back(staging, staging->ahead[0], error)
                      : staging_use_on(staging, staging->ahead[0], DEFAULT_STREAM, error);
    if (!usable)
        return status_of(error);
    *loan = staging->ahead[0];
    staging->ahead_count--;
    for (size_t i = 0; i < staging->ahead_count; i++)
        staging->ahead[i] = staging->ahead[i + 1];
    return STOKER_OK;
}

stoker_status staging_next(Staging *staging, int timeout_ms, Loan **loan, Error *error) {
    if (!check_owner(staging, error) || !reclaim_slots(staging, false, error))
        return status_of(error);
    if (staging->loader->link->device.use == DEVICE_FINISHES)
        return next_finished(staging, timeout_ms, loan, error);
    return next_pinned(staging, timeout_ms, loan, error);
}

bool staging_load(Staging *staging, DeviceLoad *load, Error *error) {
    pthread_mutex_lock(&staging->lock);
    bool counted = device_load(staging->device, load, error);
    pthread_mutex_unlock(&staging->lock);
    return counted;
}

static bool add_stream(Staging *staging, Loan *loan, DeviceStream stream, Error *error) {
    for (size_t i = 0; i < loan->stream_count; i++)
        if (loan->streams[i] == stream)
            return true;
    if (loan->stream_count == COUNT_OF(loan->streams))
        return FAIL(error, ERROR_USAGE,
                    "a batch is used on more than %zu streams: copy it for the others",
                    COUNT_OF(loan->streams));
    if (loan->staged && !device_take(staging->device, loan->staged, stream, error))
        return false;
    loan->streams[loan->stream_count++] = stream;
    return true;
}

bool staging_use_on(Staging *staging, Loan *loan, DeviceStream stream, Error *error) {
    if (!check_owner(staging, error))
        return false;
    pthread_mutex_lock(&staging->lock);
    bool added = add_stream(staging, loan, stream ? stream : DEFAULT_STREAM, error);
    pthread_mutex_unlock(&staging->lock);
    return added;
}

void staging_release(Staging *staging, Loan *loan) {
    if (!is_owner(staging))
        return;
    pthread_mutex_lock(&staging->lock);
    if (loan->staged)
        device_release(staging->device, loan->staged, loan->streams, loan->stream_count);
    else if (!loan->copy)
        device_release_slot(staging->device, loan->slot, loan->streams, loan->stream_count);
    pthread_mutex_unlock(&staging->lock);
}
