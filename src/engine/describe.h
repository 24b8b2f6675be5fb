/* What a run would deliver, as `stoker info --json` and libstoker report it. */
#pragma once

#include "engine/batch/feed.h"

/* Appends one JSON object. What isn't known is null. */
void describe_run(const Dataset *dataset, const SlotLayout *layout, const Feed *feed, Buffer *json);

/* Appends the metadata that tells a frame's reader which strings are text: "NAME=text,NAME=bytes".
 * Nothing where no field is either. */
void describe_string_roles(const Dataset *dataset, Buffer *text);
