#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "client/staging.h"

static_assert(STOKER_USAGE_ERROR == -ERROR_USAGE && STOKER_DATA_ERROR == -ERROR_DATA &&
                  STOKER_SYSTEM_ERROR == -ERROR_SYSTEM,
              "status_of negates the kind");

const char *stoker_version(void) {
    return STOKER_BUILD_VERSION;
}

stoker_status export_error(const Error *error, stoker_error *exported) {
    if (exported) {
        exported->status = status_of(error);
        memcpy(exported->message, error->message, sizeof exported->message);
    }
    return status_of(error);
}

stoker_loader *loader_create(Link *link, Error *error) {
    stoker_loader *loader = calloc(1, sizeof *loader);
    if (!loader) {
        link->methods->stop(link);
        link->methods->destroy(link);
        error_set(error, ERROR_SYSTEM, "out of memory");
        return NULL;
    }
    loader->link = link;
    atomic_init(&loader->references, 1);
    return loader;
}

size_t loader_release(stoker_loader *loader) {
    size_t left = atomic_fetch_sub(&loader->references, 1) - 1;
    if (left == 0) {
        if (loader->staging)
            staging_close(loader->staging);
        loader->link->methods->destroy(loader->link);
        free(loader->released);
        free(loader);
    }
    return left;
}

static bool prepare_slots(stoker_loader *loader, Error *error) {
    Link *link = loader->link;
    if (link->device.use != DEVICE_UNUSED && !loader->staging) {
        loader->staging = staging_open(loader, error);
        if (!loader->staging)
            return false;
    }
    loader->released = calloc(link->shape.slot_count, sizeof *loader->released);
    return loader->released || FAIL(error, ERROR_SYSTEM, "out of memory");
}

stoker_status stoker_wait_open(stoker_loader *loader, int timeout_ms, stoker_error *exported) {
    if (loader->released)
        return STOKER_OK;
    Error error;
    Link *link = loader->link;
    stoker_status status;
    do
        status = link->methods->open(link, timeout_ms, &error);
    while (status == STOKER_AGAIN && timeout_ms < 0);
    if (status == STOKER_OK && !prepare_slots(loader, &error))
        status = status_of(&error);
    return status < 0 ? export_error(&error, exported) : status;
}

size_t stoker_close(stoker_loader *loader) {
    if (!loader)
        return 0;
    while (loader->scope_depth > 0)
        stoker_scope_end(loader);
    if (loader->staging)
        staging_stop(loader->staging);
    loader->link->methods->stop(loader->link);
    return loader_release(loader);
}

const char *stoker_describe(const stoker_loader *loader) {
    return loader->link->description;
}

const char *stoker_state(const stoker_loader *loader) {
    return loader->state;
}

static bool check_open(const stoker_loader *loader, Error *error) {
    return loader->released ||
           FAIL(error, ERROR_USAGE, "the loader isn't open yet: call stoker_wait_open first");
}

static void return_released_slots(stoker_loader *loader) {
    for (uint32_t slot = 0; slot < loader->link->shape.slot_count; slot++) {
        if (!atomic_load(&loader->released[slot]))
            continue;
        atomic_store(&loader->released[slot], false);
        loader_return_slot(loader, slot);
    }
}

static stoker_status take_batch(stoker_loader *loader, int timeout_ms, Loan **loan, Error *error) {
    return_released_slots(loader);
    if (!loader->requested)
        loader->link->methods->request(loader->link);
    loader->requested = true;
    if (loader->staging)
        return staging_next(loader->staging, timeout_ms, loan, error);

    Arrival arrival;
    stoker_status status = loader_receive(loader, timeout_ms, &arrival, error);
    if (status != STOKER_OK)
        return status;
    *loan = loan_from_ring(loader, arrival, error);
    return *loan ? STOKER_OK : status_of(error);
}

stoker_status stoker_next(stoker_loader *loader, int timeout_ms, stoker_batch **batch,
                          stoker_error *exported) {
    *batch = NULL;
    Error error;
    if (!check_open(loader, &error))
        return export_error(&error, exported);
    Loan *loan = NULL;
    stoker_status status = take_batch(loader, timeout_ms, &loan, &error);
    if (!loan)
        return status < 0 ? export_error(&error, exported) : status;
    loader->requested = false;
    memcpy(loader->state, loan->header->state, sizeof loader->state);
    scope_adopt(loader, loan);
    *batch = &loan->view;
    return STOKER_OK;
}

static stoker_status run_command(stoker_loader *loader, int timeout_ms, Command command,
                                 Answer *answer, stoker_error *exported) {
    Error error;
    if (!check_open(loader, &error))
        return export_error(&error, exported);
    return_released_slots(loader);
    stoker_status status;
    do
        status = loader->link->methods->command(loader->link, timeout_ms, &command, answer, &error);
    while (status == STOKER_AGAIN && timeout_ms < 0);
    if (status == STOKER_OK && verb_drops_batches(command.verb)) {
        loader->requested = false;
        if (loader->staging)
            staging_drop(loader->staging);
    }
    return status < 0 ? export_error(&error, exported) : status;
}

stoker_status stoker_seek(stoker_loader *loader, int timeout_ms, const char *state,
                          stoker_error *error) {
    Command command = {.verb = COMMAND_SEEK, .state = state};
    return run_command(loader, timeout_ms, command, &(Answer){0}, error);
}

stoker_status stoker_seek_epoch(stoker_loader *loader, int timeout_ms, uint64_t epoch,
                                stoker_error *error) {
    Command command = {.verb = COMMAND_SEEK_EPOCH, .epoch = epoch};
    return run_command(loader, timeout_ms, command, &(Answer){0}, error);
}

stoker_status stoker_set_order(stoker_loader *loader, int timeout_ms, uint64_t epoch,
                               const int64_t *indices, size_t count, const int64_t *batch_ends,
                               size_t batch_count, stoker_error *error) {
    stoker_order order = {indices, count, 0, batch_ends, batch_ends ? batch_count : 0};
    Command command = {.verb = COMMAND_SET_ORDER, .epoch = epoch, .order = order};
    return run_command(loader, timeout_ms, command, &(Answer){0}, error);
}

stoker_status stoker_follow_order(stoker_loader *loader, int timeout_ms, uint64_t epoch,
                                  const stoker_order *order, const char *state,
                                  stoker_order *leftover, stoker_error *error) {
    Command command = {COMMAND_FOLLOW_ORDER, epoch, state, *order};
    Answer answer = {0};
    stoker_status status = run_command(loader, timeout_ms, command, &answer, error);
    if (status == STOKER_OK)
        *leftover = (stoker_order){
            .indices = answer.indices, .count = answer.count, .carried = answer.count};
    return status;
}

static stoker_status count_batches(stoker_loader *loader, int timeout_ms, Command command,
                                   int64_t *count, stoker_error *error) {
    Answer answer = {0};
    stoker_status status = run_command(loader, timeout_ms, command, &answer, error);
    if (status == STOKER_OK)
        *count = answer.count;
    return status;
}

stoker_status stoker_order_batches(stoker_loader *loader, int timeout_ms, const stoker_order *order,
                                   int64_t *count, stoker_error *error) {
    Command command = {.verb = COMMAND_ORDER_BATCHES, .order = *order};
    return count_batches(loader, timeout_ms, command, count, error);
}

stoker_status stoker_epoch_batches(stoker_loader *loader, int timeout_ms, uint64_t epoch,
                                   int64_t *count, stoker_error *error) {
    Command command = {.verb = COMMAND_EPOCH_BATCHES, .epoch = epoch};
    return count_batches(loader, timeout_ms, command, count, error);
}

stoker_status stoker_classes(stoker_loader *loader, int timeout_ms, const int64_t **classes,
                             size_t *count, stoker_error *error) {
    Answer answer = {0};
    stoker_status status =
        run_command(loader, timeout_ms, (Command){.verb = COMMAND_CLASSES}, &answer, error);
    if (status == STOKER_OK) {
        *classes = answer.indices;
        *count = (size_t)answer.count;
    }
    return status;
}
