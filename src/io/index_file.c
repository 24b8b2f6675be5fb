#include "io/index_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "io/local_version.h"

bool index_file_open(IndexFile *file, const char *path) {
    *file = (IndexFile){0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return errno == ENOENT;
    struct stat status;
    bool ok = fstat(fd, &status) == 0;
    if (ok && !S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
        ok = false;
    }
    if (ok && status.st_size > 0)
        *file = (IndexFile){fd, status.st_size, local_version(&status)};
    else
        close(fd);
    return ok;
}

void index_file_close(IndexFile *file) {
    if (file->size)
        close(file->fd);
    *file = (IndexFile){0};
}

static bool holds(const IndexFile *file, uint64_t offset, size_t size) {
    return offset <= file->size && size <= file->size - offset;
}

bool index_file_read(const IndexFile *file, uint64_t offset, void *out, size_t size) {
    return holds(file, offset, size) && read_fully_at(file->fd, out, size, offset) == (ssize_t)size;
}

bool index_file_load(const IndexFile *file, uint64_t offset, size_t size, Buffer *out) {
    return holds(file, offset, size) &&
           index_file_read(file, offset, buffer_extend(out, size), size);
}

bool index_file_has_changed(const IndexFile *file) {
    return local_has_changed(file->fd, file->version);
}
