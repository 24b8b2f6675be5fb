/* What a run would deliver, as `stoker info --json` and libstoker report it. */
#pragma once

#include "engine/batch/feed.h"

/* Appends one JSON object. What isn't known is null. */
void describe_run(const Dataset *dataset, const SlotLayout *layout, const Feed *feed, Buffer *json);

/* A field as a consumer gets it. Sides that vary are 0 in `shape`. */
Field describe_field(const Dataset *dataset, const SlotLayout *layout, const Field *field);
