/* Rewrites a progressive JPEG file as a baseline one, which decodes to the same pixels. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

/* libjpeg must have accepted the file's header. Replaces what `baseline` holds, and leaves
 * ARENA_SLACK readable bytes after it. No metadata is copied.
 *
 * False for all that is irregular: damage, scans out of order, scans so few that libjpeg smooths
 * the blocks, values that baseline JPEG can't hold, and arithmetic coding. */
bool progressive_rewrite(Bytes file, Arena *scratch, Buffer *baseline);
