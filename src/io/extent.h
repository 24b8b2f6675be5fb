/* Where a sample's bytes are. */
#pragma once

#include "base/bytes.h"

#define EXTENT_WHOLE_FILE UINT64_MAX

typedef struct {
    const char *path; /* or URL; NULL when the bytes are at `memory`, or there are none */
    const uint8_t *memory;
    uint64_t offset;
    uint64_t size; /* or EXTENT_WHOLE_FILE; a file read in ranges is kept open for the next one */
    uint64_t version; /* FileFacts.version, where the offset depends on it; else 0 */
} Extent;
