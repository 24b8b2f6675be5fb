/* Samples that another program holds. The source knows only their number, and what to call them. */
#pragma once

#include "source/parts.h"

#define COUNTED_FORMAT_NAME "python"

/* One part, named by the first of `settings->names`. It lives in `arena`. */
PartList counted_parts(const SourceSettings *settings, uint64_t count, Arena *arena);
