#include "base/descriptor.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

ssize_t read_fully_at(int fd, void *out, size_t size, uint64_t offset) {
    size_t done = 0;
    while (done < size) {
        ssize_t count = pread(fd, (uint8_t *)out + done, size - done, (off_t)(offset + done));
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return -1;
        done += MAX(count, 0);
    }
    return (ssize_t)done;
}

bool read_to_end(int fd, uint64_t limit, Buffer *out) {
    for (size_t start = out->size; out->size - start <= limit;) {
        buffer_reserve(out, out->size + READ_TO_END_STEP);
        ssize_t count = read(fd, out->data + out->size, out->capacity - out->size - 1);
        if (count < 0 && errno != EINTR)
            return false;
        buffer_extend(out, MAX(count, 0));
        if (count == 0)
            return true;
    }
    errno = EFBIG;
    return false;
}

bool write_fully(int fd, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, (const uint8_t *)data + done, size - done);
        if (count < 0 && errno == EAGAIN) /* whoever shares the pipe made it non-blocking */
            poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1);
        else if (count < 0 && errno != EINTR)
            return false;
        done += MAX(count, 0);
    }
    return true;
}

ErrorKind read_error_kind(int code) {
    static const int FILE_FAULTS[] = {ENOENT, ENOTDIR, EISDIR,       EACCES, EPERM,
                                      ELOOP,  EFBIG,   ENAMETOOLONG, ENXIO,  EINVAL};
    for (size_t i = 0; i < COUNT_OF(FILE_FAULTS); i++) {
        if (code == FILE_FAULTS[i])
            return ERROR_DATA;
    }
    return ERROR_SYSTEM;
}

void error_set_errno(Error *error, int code) {
    error_set(error, read_error_kind(code), "%s", errno_text(code));
    if (code == ENOENT || code == ENOTDIR)
        error->code = CAUSE_NOT_FOUND;
}
