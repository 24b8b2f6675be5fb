#include "io/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/memory.h"
#include "base/url.h"

enum { BUFFER_SIZE = 256 * 1024 };

struct OutputFile {
    char *path;
    char *temporary_path; /* hidden, beside `path` */
    int fd;
    bool is_unnamed; /* O_TMPFILE: even a killed process leaves nothing behind */
    bool overwrite;
    Buffer pending;
    uint64_t size;
};

static bool fail_to_write(const char *path, Error *error) {
    if (errno == EEXIST)
        return FAIL(error, ERROR_SYSTEM, "%s exists already; pass --overwrite to replace it", path);
    return FAIL(error, ERROR_SYSTEM, "can't write %s: %s", path, errno_text(errno));
}

static bool check_local(const char *path, Error *error) {
    return !url_is_remote(path) ||
           FAIL(error, ERROR_USAGE, "can't write %s: URLs are only read; name a local path", path);
}

static void open_temporary(OutputFile *file) {
    char *copy = must_strdup(file->path);
    const char *folder = dirname(copy);
    file->temporary_path =
        must_format("%s/.stoker-%d-%" PRIx64 ".part", folder, getpid(), clock_now());
    if (access("/proc/self/fd", X_OK) == 0) /* the way to name it later */
        file->fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    file->is_unnamed = file->fd >= 0;
    if (!file->is_unnamed)
        file->fd = open(file->temporary_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    free(copy);
}

OutputFile *output_file_create(const char *path, bool overwrite, Error *error) {
    if (!check_local(path, error))
        return NULL;
    OutputFile *file = NEW(OutputFile);
    *file = (OutputFile){.path = must_strdup(path), .fd = -1, .overwrite = overwrite};
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        error_set(error, ERROR_SYSTEM, "can't write %s: it is not a regular file", path);
    } else {
        errno = EEXIST;
        if (overwrite || !exists)
            open_temporary(file);
        if (file->fd >= 0)
            return file;
        fail_to_write(path, error);
    }
    output_file_discard(file);
    return NULL;
}

static bool flush(OutputFile *file, Error *error) {
    size_t size = file->pending.size;
    file->pending.size = 0;
    return write_fully(file->fd, file->pending.data, size) || fail_to_write(file->path, error);
}

bool output_file_write(OutputFile *file, const void *data, size_t size, Error *error) {
    file->size += size;
    if (file->pending.size + size > BUFFER_SIZE && !flush(file, error))
        return false;
    if (size > BUFFER_SIZE)
        return write_fully(file->fd, data, size) || fail_to_write(file->path, error);
    buffer_append(&file->pending, data, size);
    return true;
}

bool output_file_patch(OutputFile *file, uint64_t offset, const void *data, size_t size,
                       Error *error) {
    if (!flush(file, error))
        return false;
    return (lseek(file->fd, (off_t)offset, SEEK_SET) >= 0 && write_fully(file->fd, data, size) &&
            lseek(file->fd, 0, SEEK_END) >= 0) ||
           fail_to_write(file->path, error);
}

uint64_t output_file_size(const OutputFile *file) {
    return file->size;
}

static bool close_as_temporary(OutputFile *file) {
    if (file->is_unnamed) {
        char self[40];
        snprintf(self, sizeof self, "/proc/self/fd/%d", file->fd);
        if (linkat(AT_FDCWD, self, AT_FDCWD, file->temporary_path, AT_SYMLINK_FOLLOW) != 0)
            return false;
    }
    /* Network file systems report a full disk as late as the close. */
    int closed = close(file->fd);
    file->fd = -1;
    return closed == 0;
}

/* It stays open, and so without any name, while descriptors are plentiful. */
bool output_file_finish(OutputFile *file, Error *error) {
    if (!flush(file, error))
        return false;
    buffer_free(&file->pending);
    bool stays_open = file->is_unnamed && file->fd < sysconf(_SC_OPEN_MAX) / 2;
    return stays_open || close_as_temporary(file) || fail_to_write(file->path, error);
}

static bool give_final_name(OutputFile *file) {
    if (file->fd >= 0 && !close_as_temporary(file))
        return false;
    if (!file->overwrite) {
        if (renameat2(AT_FDCWD, file->temporary_path, AT_FDCWD, file->path, RENAME_NOREPLACE) == 0)
            return true;
        if (access(file->path, F_OK) == 0) { /* also where the file system lacks that flag */
            errno = EEXIST;
            return false;
        }
    }
    return rename(file->temporary_path, file->path) == 0;
}

bool output_file_commit(OutputFile *file, Error *error) {
    bool ok = flush(file, error) && (give_final_name(file) || fail_to_write(file->path, error));
    output_file_discard(file);
    return ok;
}

void output_file_discard(OutputFile *file) {
    if (!file)
        return;
    if (file->fd >= 0)
        close(file->fd);
    if (file->temporary_path)
        unlink(file->temporary_path);
    buffer_free(&file->pending);
    free(file->temporary_path);
    free(file->path);
    free(file);
}

bool make_folders(const char *path, Error *error) {
    if (!check_local(path, error))
        return false;
    char *partial = must_format("%s/", path);
    int code = 0;
    for (char *slash = partial; !code && (slash = strchr(slash + 1, '/'));) {
        struct stat status;
        *slash = '\0';
        code = mkdir(partial, 0777) == 0 ? 0 : errno;
        if (code && stat(partial, &status) == 0)
            code = S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
        *slash = '/';
    }
    free(partial);
    return !code ||
           FAIL(error, ERROR_SYSTEM, "can't make the folder %s: %s", path, errno_text(code));
}
