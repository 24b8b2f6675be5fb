/* Index files, mapped so that all workers and ranks share one copy. They are only ever replaced
 * whole, so a mapping never loses its pages. */
#pragma once

#include "base/bytes.h"

/* Read-only. `*mapped` is empty for a missing or empty file, and after a failure, which sets errno.
 */
bool file_map(const char *path, Bytes *mapped);
void file_unmap(Bytes mapped);
