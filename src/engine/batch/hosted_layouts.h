/* What the engine settles for a host before its workers start. */
#pragma once

#include "engine/batch/feed.h"
#include "engine/shared_state.h"

/* In place of layout_plan: fills in the shared state's layouts and `host_notes`. */
bool hosted_layouts_plan(SharedState *shared, const Feed *feed, bool device_finishes, Error *error);
