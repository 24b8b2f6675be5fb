#include "io/mapped_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_map(const char *path, Bytes *mapped) {
    *mapped = (Bytes){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return errno == ENOENT;
    struct stat facts;
    bool ok = fstat(descriptor, &facts) == 0;
    if (ok && !S_ISREG(facts.st_mode)) {
        errno = S_ISDIR(facts.st_mode) ? EISDIR : ESPIPE;
        ok = false;
    }
    if (ok && facts.st_size > 0) {
        void *memory = mmap(NULL, facts.st_size, PROT_READ, MAP_SHARED, descriptor, 0);
        ok = memory != MAP_FAILED;
        if (ok)
            *mapped = (Bytes){memory, facts.st_size};
    }
    close(descriptor);
    return ok;
}

void file_unmap(Bytes mapped) {
    if (mapped.size)
        munmap((void *)mapped.data, mapped.size);
}
