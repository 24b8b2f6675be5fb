/* The operator Python(number), which hands each photo to the host's code. */
#pragma once

#include "base/host.h"
#include "transform/plan.h"

/* Borrows `host` for as long as any plan that is made with the registry. */
bool called_operator_add(Registry *registry, const Host *host, Error *error);

/* During HOST_PAINT: copies the result. */
bool called_operator_take(const HostCall *call, const HostPixels *result);

/* For results that the host reads at once: they don't bypass the CPU's cache. */
void plan_store_for_host(Plan *plan);

/* `to` has the same shape, and is U8 or F32. */
void host_pixels_copy(const HostPixels *from, const Image *to);
