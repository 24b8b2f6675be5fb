#include "ring/region.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static uint64_t soft_limit(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

uint64_t region_largest(RegionSharing sharing) {
    uint64_t largest = soft_limit(RLIMIT_AS) / 4;
    if (sharing == REGION_PRIVATE)
        return MIN(largest, soft_limit(RLIMIT_DATA) / 4);
    return sharing == REGION_PASSED ? MIN(largest, soft_limit(RLIMIT_FSIZE)) : largest;
}

const char *region_limit_advice(void) {
    if (soft_limit(RLIMIT_AS) != RLIM_INFINITY)
        return "; raise ulimit -v";
    if (soft_limit(RLIMIT_DATA) != RLIM_INFINITY)
        return "; raise ulimit -d";
    return soft_limit(RLIMIT_FSIZE) != RLIM_INFINITY ? "; raise ulimit -f" : "";
}

bool region_map(Region *region, uint64_t size, RegionSharing sharing, const char *purpose,
                Error *error) {
    int flags = MAP_NORESERVE | (sharing == REGION_PRIVATE ? MAP_PRIVATE : MAP_SHARED) |
                (sharing == REGION_PASSED ? 0 : MAP_ANONYMOUS);
    int fd = sharing == REGION_PASSED ? memfd_create("stoker-ring", MFD_CLOEXEC) : -1;
    void *memory = MAP_FAILED;
    if (sharing != REGION_PASSED || (fd >= 0 && ftruncate(fd, (off_t)size) == 0))
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);
    if (memory == MAP_FAILED) {
        error_set(error, ERROR_SYSTEM, "can't map %" PRIu64 " MiB for %s: %s", size >> 20, purpose,
                  errno_text(errno));
        if (fd >= 0)
            close(fd);
        return false;
    }
    madvise(memory, size, MADV_DONTDUMP);
    *region = (Region){memory, size, fd};
    return true;
}

void region_unmap(Region *region) {
    if (!region->memory)
        return;
    munmap(region->memory, region->size);
    if (region->fd >= 0)
        close(region->fd);
    *region = (Region){0};
}
