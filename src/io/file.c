#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/url.h"
#include "io/local_version.h"
#include "io/remote/mistaken_url.h"
#include "io/remote/remote_file.h"

/* The buffer starts small, for headers that lie far apart, and doubles while reads run on. */
enum { SMALLEST_FILL = 4096, LARGEST_FILL = 256 * 1024 };
enum { HASHED_BLOCK = 64 << 10 };

struct File {
    char *path;
    RemoteFile *remote; /* or */
    int fd;
    uint64_t size, version;
    Buffer buffer;
    uint64_t buffer_offset;
};

static bool fail_with_errno(const char *path, Error *error) {
    if (errno == ENOENT && strstr(path, "://"))
        return FAIL(error, ERROR_USAGE,
                    "%s: only http, https, s3 and hf URLs are read; fetch others with pipe:COMMAND",
                    path);
    error_set_errno(error, errno);
    return FAIL_IN(error, "%s", path);
}

static bool fail_changed(const char *path, Error *error) {
    return FAIL(error, ERROR_SYSTEM, "%s: " FILE_HAS_CHANGED, path);
}

static File *open_remote(const char *url, Timeout timeout, FileFacts *facts, Error *error) {
    RemoteFile *remote = remote_file_open(url, timeout, facts, error);
    if (!remote) {
        error_add_context(error, "%s", url);
        return NULL;
    }
    File *file = NEW(File);
    *file = (File){
        .path = must_strdup(url), .remote = remote, .size = facts->size, .version = facts->version};
    return file;
}

static bool find_local_facts(const char *path, FileFacts *facts, Error *error) {
    struct stat status;
    if (stat(path, &status) != 0) {
        *facts = (FileFacts){.is_missing = read_error_kind(errno) == ERROR_DATA};
        return fail_with_errno(path, error);
    }
    int64_t times[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                       status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    *facts = (FileFacts){.is_folder = S_ISDIR(status.st_mode),
                         .is_seekable = S_ISREG(status.st_mode),
                         .size = status.st_size,
                         .stamp = hash_bytes(times, sizeof times, 0),
                         .version = local_version(&status)};
    return true;
}

bool file_facts(const char *path, Timeout timeout, FileFacts *facts, Error *error) {
    if (!url_is_remote(path))
        return find_local_facts(path, facts, error);
    File *file = open_remote(path, timeout, facts, error);
    bool found = file != NULL;
    file_close(file);
    return found;
}

File *file_open(const char *path, Timeout timeout, Error *error) {
    if (url_is_remote(path))
        return open_remote(path, timeout, &(FileFacts){0}, error);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        fail_with_errno(path, error);
        return NULL;
    }
    struct stat status;
    File *file = NEW(File);
    file->path = must_strdup(path);
    file->fd = fd;
    if (fstat(fd, &status) == 0) {
        file->size = status.st_size;
        file->version = local_version(&status);
    }
    return file;
}

bool file_probe(const char *path, Timeout timeout, FileFacts *facts, uint8_t *head,
                size_t *head_size, Error *error) {
    *head_size = 0;
    bool is_remote = url_is_remote(path);
    if (!is_remote && !find_local_facts(path, facts, error))
        return false;
    if (!is_remote && !facts->is_seekable)
        return true;
    File *file =
        is_remote ? open_remote(path, timeout, facts, error) : file_open(path, timeout, error);
    bool ok = file && file_read_some(file, 0, head, FILE_HEAD_SIZE, head_size, error);
    file_close(file);
    facts->head_hash = hash_bytes(head, ok ? *head_size : 0, 0);
    return ok && (mistaken_url_check_head(path, (Bytes){head, *head_size}, error) ||
                  FAIL_IN(error, "%s", path));
}

bool file_check_unchanged(const char *path, const FileFacts *before, Error *error) {
    FileFacts now;
    if (!before->version || url_is_remote(path) || !find_local_facts(path, &now, &(Error){0}) ||
        now.version == before->version)
        return true;
    uint8_t head[FILE_HEAD_SIZE];
    return file_probe(path, (Timeout){0}, &now, head, &(size_t){0}, error) &&
           ((now.size == before->size && now.head_hash == before->head_hash) ||
            fail_changed(path, error));
}

void file_close(File *file) {
    if (!file)
        return;
    if (file->remote)
        remote_file_close(file->remote);
    else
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

uint64_t file_version(const File *file) {
    return file->version;
}

/* As read_fully_at. ESTALE is for a file that has changed, as it is on NFS. */
static ssize_t read_checked(const File *file, void *out, size_t size, uint64_t offset) {
    ssize_t count = read_fully_at(file->fd, out, size, offset);
    if (count < 0 || !local_has_changed(file->fd, file->version))
        return count;
    errno = ESTALE;
    return -1;
}

static ssize_t read_buffered(File *file, uint64_t offset, void *out, size_t size) {
    Buffer *buffer = &file->buffer;
    uint64_t end = file->buffer_offset + buffer->size;
    if (offset < file->buffer_offset || offset + size > end) {
        bool runs_on = offset >= file->buffer_offset && offset < end + SMALLEST_FILL;
        size_t fill = CLAMP(runs_on ? 2 * buffer->size : 0, MAX(size, SMALLEST_FILL), LARGEST_FILL);
        buffer_reserve(buffer, fill);
        ssize_t count = read_checked(file, buffer->data, fill, offset);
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
    if (file->remote) {
        size_t got;
        if (!remote_file_read(file->remote, offset, out, size, &got, error))
            return FAIL_IN(error, "%s", file->path);
        count = (ssize_t)got;
    } else if (offset <= file->size && size <= file->size - offset) {
        count = size > LARGEST_FILL / 8 ? read_checked(file, out, size, offset)
                                        : read_buffered(file, offset, out, size);
    }
    if (count < 0)
        return errno == ESTALE ? fail_changed(file->path, error)
                               : fail_with_errno(file->path, error);
    if ((size_t)count < size)
        return FAIL(error, ERROR_DATA, "%s: cut short: %zu bytes are needed at byte %" PRIu64,
                    file->path, size, offset);
    return true;
}

bool file_read_some(File *file, uint64_t offset, void *out, size_t size, size_t *got,
                    Error *error) {
    if (file->remote)
        return remote_file_read(file->remote, offset, out, size, got, error);
    *got = MIN(size, file->size - MIN(offset, file->size));
    return file_read(file, offset, out, *got, error);
}

static bool fail_too_large(const File *file, uint64_t limit, Error *error) {
    return FAIL(error, ERROR_DATA, "%s: larger than the limit of %" PRIu64 " bytes", file->path,
                limit);
}

static bool read_remote_to_end(File *file, uint64_t limit, Buffer *out, Error *error) {
    for (size_t offset = 0, got = 1; got; offset += got) {
        if (offset > limit)
            return fail_too_large(file, limit, error);
        buffer_reserve(out, out->size + LARGEST_FILL + 1);
        if (!file_read_some(file, offset, out->data + out->size, LARGEST_FILL, &got, error))
            return FAIL_IN(error, "%s", file->path);
        buffer_extend(out, got);
    }
    return true;
}

static bool read_all(File *file, uint64_t limit, Buffer *out, Error *error) {
    if (file->size > limit)
        return fail_too_large(file, limit, error);
    if (file->remote)
        return read_remote_to_end(file, limit, out, error);
    buffer_reserve(out, out->size + file->size + 4096);
    if (read_to_end(file->fd, limit, out))
        return !local_has_changed(file->fd, file->version) || fail_changed(file->path, error);
    return errno == EFBIG ? fail_too_large(file, limit, error) : fail_with_errno(file->path, error);
}

bool file_read_whole(const char *path, Timeout timeout, uint64_t limit, Buffer *out, Error *error) {
    File *file = file_open(path, timeout, error);
    bool ok = file && read_all(file, limit, out, error);
    file_close(file);
    return ok;
}

bool file_hash(const char *path, Timeout timeout, uint64_t most_blocks, uint64_t *hash,
               Error *error) {
    File *file = file_open(path, timeout, error);
    if (!file)
        return false;
    uint64_t blocks = DIVIDE_UP(file->size, HASHED_BLOCK), taken = MIN(blocks, most_blocks);
    uint8_t block[HASHED_BLOCK];
    bool ok = true;
    *hash = file->size;
    for (uint64_t i = 0; ok && i < taken; i++) {
        uint64_t offset = (taken == blocks ? i : i * (blocks - 1) / (taken - 1)) * HASHED_BLOCK;
        size_t length = MIN(file->size - offset, HASHED_BLOCK);
        ok = file_read(file, offset, block, length, error);
        *hash = hash_bytes(block, ok ? length : 0, *hash);
    }
    file_close(file);
    return ok;
}

bool path_is_file(const char *path, Timeout timeout) {
    FileFacts facts = {0};
    Error unwanted;
    return file_facts(path, timeout, &facts, &unwanted) ? !facts.is_folder : !facts.is_missing;
}
