#include "io/read.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/bounds.h"
#include "base/descriptor.h"
#include "io/file.h"
#include "io/local_version.h"

/* Zen 3's string copy takes three times as long where the target lies just behind the source in
 * their pages. So it does from the page cache into a large block of malloc's. */
enum { TARGET_ALIGNMENT = 64 };

void read_free(Read *read) {
    buffer_free(&read->buffer);
}

static void end(Read *read) {
    if (read->shared)
        read->shared->users--;
    else if (read->fd >= 0)
        close(read->fd);
    read->shared = NULL;
    read->step = READ_DONE;
}

static void end_with_errno(Read *read, int code) {
    if (code == EFBIG) {
        error_set(&read->error, ERROR_DATA, "larger than the limit of %" PRIu64 " bytes a sample",
                  LIMIT_SAMPLE_BYTES);
    } else {
        error_set_errno(&read->error, code);
        if (read->extent.version) /* the file could be read before, so it is no sample's fault */
            read->error.kind = ERROR_SYSTEM;
    }
    end(read);
}

int read_open(Read *read, OpenFiles *files) {
    if (read->extent.size != EXTENT_WHOLE_FILE)
        read->shared = open_files_take(files, read->extent.path);
    int fd = read->shared ? read->shared->fd : open_files_open(files, read->extent.path);
    return fd < 0 ? -errno : fd;
}

/* A named pipe has no size and no offsets. A ring opens it without waiting for a writer, and until
 * there is one it reads as empty. */
static void drain_pipe(Read *read) {
    while (poll(&(struct pollfd){read->fd, POLLIN, 0}, 1, -1) < 0 && errno == EINTR)
        continue;
    fcntl(read->fd, F_SETFL, 0);
    if (!read_to_end(read->fd, LIMIT_SAMPLE_BYTES, &read->buffer)) {
        end_with_errno(read, errno);
        return;
    }
    buffer_reserve(&read->buffer, read->buffer.size + ARENA_SLACK);
    end(read);
}

void read_opened(Read *read, int result) {
    read->fd = result;
    read->wanted = read->extent.size;
    if (result < 0) {
        end_with_errno(read, -result);
        return;
    }
    if (read->extent.size == EXTENT_WHOLE_FILE) {
        struct stat status;
        if (fstat(read->fd, &status) != 0) {
            end_with_errno(read, errno);
            return;
        }
        if (S_ISFIFO(status.st_mode)) {
            read->step = READ_DRAINING;
            return;
        }
        read->wanted = status.st_size;
    }
    if (read->wanted > LIMIT_SAMPLE_BYTES) {
        end_with_errno(read, EFBIG);
        return;
    }
    buffer_reserve(&read->buffer, TARGET_ALIGNMENT + read->wanted + ARENA_SLACK);
    read->buffer.size = read->lead = -(uintptr_t)read->buffer.data % TARGET_ALIGNMENT;
    memset(read->buffer.data + read->lead + read->wanted, 0, ARENA_SLACK);
    read->step = READ_TRANSFERRING;
    if (read->wanted == 0)
        end(read);
}

void read_transfer_now(Read *read) {
    if (read->step == READ_DRAINING) {
        drain_pipe(read);
        return;
    }
    size_t done = read_so_far(read).size;
    ssize_t count = read_fully_at(read->fd, read->buffer.data + read->buffer.size,
                                  read->wanted - done, read->extent.offset + done);
    read_transferred(read, count < 0 ? -errno : count);
}

void read_transferred(Read *read, int64_t result) {
    if (result < 0) {
        end_with_errno(read, (int)-result);
        return;
    }
    read->buffer.size += result;
    if (result > 0 && read_so_far(read).size < read->wanted)
        return;
    if (local_has_changed(read->fd, read->extent.version))
        error_set(&read->error, ERROR_SYSTEM, FILE_HAS_CHANGED);
    else if (result == 0)
        error_set(&read->error, ERROR_DATA,
                  "the file ends %" PRIu64 " bytes early; it was cut short or has changed",
                  read->wanted - read_so_far(read).size);
    end(read);
}
