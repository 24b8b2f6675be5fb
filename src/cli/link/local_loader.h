/* Both halves in one process: an engine behind libstoker's API, for use from one thread. */
#pragma once

#include <stoker/stoker.h>

#include "client/link.h"
#include "engine/engine.h"

typedef struct {
    Link link;
    Engine *engine;
} LocalLink;

extern const LinkMethods LOCAL_METHODS;

/* Borrows `settings`. stoker_close closes the engine too; `*engine` is borrowed until then. With
 * `copies_back`, a device's results are in host memory like all others. */
stoker_loader *local_loader_open(const Settings *settings, bool copies_back, Engine **engine,
                                 Error *error);

/* As stoker_next, waiting as long as it takes. `*batch` is NULL at the end. */
bool local_loader_next(stoker_loader *loader, stoker_batch **batch, Error *error);

/* Zeros without a device. */
bool local_loader_device_load(stoker_loader *loader, DeviceLoad *load, Error *error);
