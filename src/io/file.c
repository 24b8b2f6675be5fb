#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/memory.h"
#include "io/descriptor.h"

/* The buffer starts small, for headers that lie far apart, and doubles while reads run on. */
enum { SMALLEST_FILL = 4096, LARGEST_FILL = 256 * 1024 };

struct File {
    char *path;
    int fd;
    uint64_t size;
    Buffer buffer;
    uint64_t buffer_offset;
};

static bool fail_with_errno(const char *path, Error *error) {
    return FAIL(error, read_error_kind(errno), "%s: %s", path, strerror(errno));
}

bool file_facts(const char *path, FileFacts *facts, Error *error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_with_errno(path, error);
    int64_t version[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                         status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    *facts = (FileFacts){.is_folder = S_ISDIR(status.st_mode),
                         .is_seekable = S_ISREG(status.st_mode),
                         .size = status.st_size,
                         .stamp = hash_bytes(version, sizeof version, 0)};
    return true;
}

File *file_open(const char *path, Error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        fail_with_errno(path, error);
        return NULL;
    }
    struct stat status;
    File *file = NEW(File);
    file->path = must_strdup(path);
    file->fd = fd;
    file->size = fstat(fd, &status) == 0 ? status.st_size : 0;
    return file;
}

void file_close(File *file) {
    if (!file)
        return;
    close(file->fd);
    buffer_free(&file->buffer);
    free(file->path);
    free(file);
}

const char *file_path(const File *file) {
    return file->path;
}

uint64_t file_size(const File *file) {
    return file->size;
}

static ssize_t read_buffered(File *file, uint64_t offset, void *out, size_t size) {
    Buffer *buffer = &file->buffer;
    uint64_t end = file->buffer_offset + buffer->size;
    if (offset < file->buffer_offset || offset + size > end) {
        bool runs_on = offset >= file->buffer_offset && offset < end + SMALLEST_FILL;
        size_t fill = CLAMP(runs_on ? 2 * buffer->size : 0, MAX(size, SMALLEST_FILL), LARGEST_FILL);
        buffer_reserve(buffer, fill);
        ssize_t count = read_fully_at(file->fd, buffer->data, fill, offset);
        buffer->size = MAX(count, 0);
        file->buffer_offset = offset;
        if (count < (ssize_t)size)
            return count;
    }
    memcpy(out, buffer->data + (offset - file->buffer_offset), size);
    return (ssize_t)size;
}

bool file_read(File *file, uint64_t offset, void *out, size_t size, Error *error) {
    if (size == 0)
        return true;
    ssize_t count = 0;
    if (offset <= file->size && size <= file->size - offset)
        count = size > LARGEST_FILL / 8 ? read_fully_at(file->fd, out, size, offset)
                                        : read_buffered(file, offset, out, size);
    if (count < 0)
        return fail_with_errno(file->path, error);
    if ((size_t)count < size)
        return FAIL(error, ERROR_DATA, "%s: cut short: %zu bytes are needed at byte %" PRIu64,
                    file->path, size, offset);
    return true;
}

bool file_read_whole(const char *path, uint64_t limit, Buffer *out, Error *error) {
    File *file = file_open(path, error);
    if (!file)
        return false;
    bool fits = file->size <= limit;
    if (fits)
        buffer_reserve(out, out->size + file->size + 4096);
    bool ok = fits && read_to_end(file->fd, limit, out);
    if (!ok && (!fits || errno == EFBIG))
        error_set(error, ERROR_DATA, "%s: larger than the limit of %" PRIu64 " bytes", path, limit);
    else if (!ok)
        fail_with_errno(path, error);
    file_close(file);
    return ok;
}
