/* Zeroed memory for workers, of which only the touched pages cost anything. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef enum {
    REGION_PRIVATE, /* threads: no shared memory at all */
    REGION_FORKED,  /* also children that are forked later, at the same address */
    REGION_PASSED,  /* also any process that is given `fd`; nothing is named in /dev/shm */
} RegionSharing;

typedef struct {
    uint8_t *memory;
    uint64_t size;
    int fd; /* -1 unless REGION_PASSED */
} Region;

/* `purpose` names it in errors. */
bool region_map(Region *region, uint64_t size, RegionSharing sharing, const char *purpose,
                Error *error);
/* Harmless on a zeroed Region. */
void region_unmap(Region *region);

/* How much address space one region may reserve under this process's limits. */
uint64_t region_largest(RegionSharing sharing);
/* For the end of a message: the limits that make it less than all, as "; raise ulimit -v", or "".
 */
const char *region_limit_advice(void);
