#include "cli/link/local_loader.h"

#include <stdlib.h>

#include "base/memory.h"
#include "cli/link/engine_end.h"
#include "client/staging.h"

static Engine *engine_of(Link *link) {
    return ((LocalLink *)link)->engine;
}

static stoker_status local_open(Link *link, int timeout_ms, Error *error) {
    (void)timeout_ms, (void)error;
    link->ring = engine_ring_memory(engine_of(link));
    link->shape = engine_ring_shape(engine_of(link));
    return STOKER_OK;
}

static void local_release(Link *link, uint32_t slot) {
    engine_release(engine_of(link), slot);
}

static void local_request(Link *link) {
    engine_request(engine_of(link));
}

/* Waits once at most, since engine_wait doesn't say whether a signal ended it. */
static stoker_status local_receive(Link *link, int timeout_ms, Arrival *arrival, Error *error) {
    Delivery delivery;
    switch (engine_poll(engine_of(link), &delivery, error)) {
    case ENGINE_BATCH:
        *arrival = (Arrival){delivery.slot, delivery.offset};
        return STOKER_OK;
    case ENGINE_END:
        return STOKER_END;
    case ENGINE_FAILED:
        return status_of(error);
    case ENGINE_PENDING:
        break;
    }
    if (timeout_ms != 0)
        engine_wait(engine_of(link), -1, timeout_ms);
    return STOKER_AGAIN;
}

static stoker_status local_command(Link *link, int timeout_ms, const Command *command,
                                   Answer *answer, Error *error) {
    (void)timeout_ms;
    return serve_command(engine_of(link), command, answer, error) ? STOKER_OK : status_of(error);
}

/* The ring goes with the engine, so both last as long as a batch does. */
static void local_stop(Link *link) {
    (void)link;
}

static void local_destroy(Link *link) {
    engine_close(engine_of(link));
    free(link);
}

const LinkMethods LOCAL_METHODS = {
    .open = local_open,
    .release = local_release,
    .request = local_request,
    .receive = local_receive,
    .command = local_command,
    .stop = local_stop,
    .destroy = local_destroy,
};

static bool import_error(const stoker_error *exported, Error *error) {
    return FAIL(error, (ErrorKind)-exported->status, "%s", exported->message);
}

stoker_loader *local_loader_open(const Settings *settings, bool copies_back, Engine **engine,
                                 Error *error) {
    DeviceRequest request = serve_device_request(settings);
    request.before_fork = true;
    DeviceChoice device;
    if (!device_choose(&request, &device, error))
        return NULL;
    EngineUse use = {.device_finishes = device.use == DEVICE_FINISHES};
    *engine = engine_open(settings, &use, error);
    if (!*engine)
        return NULL;
    LocalLink *local = NEW(LocalLink);
    *local = (LocalLink){
        .link = {.methods = &LOCAL_METHODS, .device = device, .copies_back = copies_back},
        .engine = *engine};
    stoker_loader *loader = loader_create(&local->link, error);
    stoker_error exported;
    if (loader && stoker_wait_open(loader, -1, &exported) != STOKER_OK) {
        stoker_close(loader);
        import_error(&exported, error);
        return NULL;
    }
    return loader;
}

bool local_loader_next(stoker_loader *loader, stoker_batch **batch, Error *error) {
    stoker_error exported;
    stoker_status status;
    do
        status = stoker_next(loader, -1, batch, &exported);
    while (status == STOKER_AGAIN);
    return status >= 0 || import_error(&exported, error);
}

bool local_loader_device_load(stoker_loader *loader, DeviceLoad *load, Error *error) {
    *load = (DeviceLoad){0};
    return !loader->staging || staging_load(loader->staging, load, error);
}
