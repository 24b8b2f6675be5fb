#include "client/loader.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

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
        loader->link->methods->destroy(loader->link);
        free(loader->released);
        free(loader);
    }
    return left;
}

stoker_status stoker_wait_open(stoker_loader *loader, int timeout_ms, stoker_error *exported) {
    if (loader->released)
        return STOKER_OK;
    Error error;
    Link *link = loader->link;
    stoker_status status = link->methods->open(link, timeout_ms, &error);
    if (status != STOKER_OK)
        return status < 0 ? export_error(&error, exported) : status;
    loader->released = calloc(link->shape.slot_count, sizeof *loader->released);
    if (loader->released)
        return STOKER_OK;
    error_set(&error, ERROR_SYSTEM, "out of memory");
    return export_error(&error, exported);
}

size_t stoker_close(stoker_loader *loader) {
    if (!loader)
        return 0;
    while (loader->scope_depth > 0)
        stoker_scope_end(loader);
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
    Link *link = loader->link;
    for (uint32_t slot = 0; slot < link->shape.slot_count; slot++) {
        if (!atomic_load(&loader->released[slot]))
            continue;
        atomic_store(&loader->released[slot], false);
        loader->slots_held--;
        link->methods->release(link, slot);
    }
}

static stoker_status take_batch(stoker_loader *loader, int timeout_ms, Loan **loan, Error *error) {
    Link *link = loader->link;
    return_released_slots(loader);
    if (!loader->requested)
        link->methods->request(link);
    loader->requested = true;

    Arrival arrival;
    stoker_status status = link->methods->receive(link, timeout_ms, &arrival, error);
    if (status != STOKER_OK)
        return status;
    loader->requested = false;
    loader->slots_held++;
    *loan = loan_create(loader, arrival, loader->slots_held > link->shape.lendable, error);
    return *loan ? STOKER_OK : status_of(error);
}

stoker_status stoker_next(stoker_loader *loader, int timeout_ms, stoker_batch **batch,
                          stoker_error *exported) {
    *batch = NULL;
    Error error;
    if (!check_open(loader, &error))
        return export_error(&error, exported);
    Loan *loan;
    stoker_status status = take_batch(loader, timeout_ms, &loan, &error);
    if (status != STOKER_OK)
        return status < 0 ? export_error(&error, exported) : status;
    memcpy(loader->state, loan->header->state, sizeof loader->state);
    scope_adopt(loader, loan);
    *batch = &loan->view;
    return STOKER_OK;
}

static stoker_status run_command(stoker_loader *loader, const Command *command, int64_t *answer,
                                 stoker_error *exported) {
    Error error;
    if (!check_open(loader, &error))
        return export_error(&error, exported);
    return_released_slots(loader);
    if (!loader->link->methods->command(loader->link, command, answer, &error))
        return export_error(&error, exported);
    if (verb_drops_batches(command->verb))
        loader->requested = false;
    return STOKER_OK;
}

stoker_status stoker_epoch_batches(stoker_loader *loader, uint64_t epoch, int64_t *count,
                                   stoker_error *error) {
    return run_command(loader, &(Command){.verb = COMMAND_COUNT_BATCHES, .epoch = epoch}, count,
                       error);
}

stoker_status stoker_seek(stoker_loader *loader, const char *state, stoker_error *error) {
    return run_command(loader, &(Command){.verb = COMMAND_SEEK, .state = state}, &(int64_t){0},
                       error);
}

stoker_status stoker_seek_epoch(stoker_loader *loader, uint64_t epoch, stoker_error *error) {
    return run_command(loader, &(Command){.verb = COMMAND_SEEK_EPOCH, .epoch = epoch},
                       &(int64_t){0}, error);
}

stoker_status stoker_set_order(stoker_loader *loader, uint64_t epoch, const int64_t *indices,
                               size_t count, const int64_t *batch_ends, size_t batch_count,
                               stoker_error *error) {
    Command command = {.verb = COMMAND_SET_ORDER,
                       .epoch = epoch,
                       .indices = indices,
                       .count = count,
                       .batch_ends = batch_ends,
                       .batch_count = batch_ends ? batch_count : 0};
    return run_command(loader, &command, &(int64_t){0}, error);
}
