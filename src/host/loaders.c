#include "host/exports.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "cli/link/engine_end.h"
#include "cli/link/local_loader.h"
#include "cli/link/serve.h"
#include "client/spawned_link.h"
#include "config/resolve.h"
#include "engine/shared_state.h"

/* A local link whose workers end when the loader is closed, though batches may outlive that. */
typedef struct {
    LocalLink local;
    LinkMethods methods;
    Settings settings;
    Host host;
    pid_t owner;    /* a forked child has none of the threads */
    bool may_close; /* no thread is left that uses the engine */
} HostLink;

static void stop_workers(Link *link) {
    HostLink *own = (HostLink *)link;
    own->may_close = own->owner == getpid() && engine_stop(own->local.engine);
}

static void destroy(Link *link) {
    HostLink *own = (HostLink *)link;
    if (!own->may_close || own->owner != getpid())
        return;
    engine_close(own->local.engine);
    settings_free(&own->settings);
    free(link->description);
    free(own);
}

static bool start_engine(HostLink *own, unsigned flags, Error *error) {
    Link *link = &own->local.link;
    DeviceRequest request = serve_device_request(&own->settings);
    if (!device_choose(&request, &link->device, error))
        return false;
    EngineUse use = {.device_finishes = link->device.use == DEVICE_FINISHES,
                     .order_is_given = flags & STOKER_OPEN_GIVEN_ORDER,
                     .host = &own->host};
    if (!(own->local.engine = engine_open(&own->settings, &use, error)))
        return false;
    Buffer json = {0};
    engine_describe(own->local.engine, &json);
    link->description = must_format("%.*s", BYTES_ARG(buffer_bytes(&json)));
    buffer_free(&json);
    return true;
}

stoker_loader *stoker_python_open_here(const char *const *words, unsigned flags,
                                       const Host *for_pool, const Host *for_caller, Error *error) {
    HostLink *own = NEW(HostLink);
    own->methods = LOCAL_METHODS;
    own->methods.stop = stop_workers;
    own->methods.destroy = destroy;
    own->local.link.methods = &own->methods;
    own->owner = getpid();
    int count = 0;
    while (words[count])
        count++;
    bool is_loaded = serve_load_settings(count, (char *const *)words, &own->settings, error);
    own->host = own->settings.workers.count ? *for_pool : *for_caller;
    if (is_loaded && workers_are_forked(&own->settings))
        error->kind = ERROR_NONE;
    else if (is_loaded && start_engine(own, flags, error))
        return loader_create(&own->local.link, error);
    else
        settings_explain(&own->settings, error);
    settings_free(&own->settings);
    free(own);
    return NULL;
}

stoker_loader *stoker_python_connect(int socket, const char *const *words, unsigned flags,
                                     Error *error) {
    return spawned_link_connect(socket, words, flags, error);
}

int stoker_python_serve(int socket, int parent, const Host *host) {
    return serve_trainer(socket, parent, host);
}
