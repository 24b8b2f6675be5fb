#include "engine/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"

static void remove_partial(const char *path) {
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
        unlink(path);
}

int trace_open(const char *path, int worker_count, Error *error) {
    Buffer text = {0};
    for (int thread = 0; thread <= worker_count; thread++) {
        buffer_format(&text, "%s{\"ph\":\"M\",\"pid\":0,\"tid\":%d,\"name\":\"thread_name\",",
                      thread ? ",\n" : "{\"traceEvents\":[\n", thread);
        buffer_format(&text, "\"args\":{\"name\":\"%s\"}}",
                      thread < worker_count ? "worker" : "engine");
    }
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0 || !write_fully(fd, text.data, text.size)) {
        error_set(error, ERROR_SYSTEM, "--trace: can't write %s: %s", path, errno_text(errno));
        if (fd >= 0) {
            close(fd);
            remove_partial(path);
        }
        fd = -1;
    }
    buffer_free(&text);
    return fd;
}

void trace_close(int fd, const char *path) {
    bool is_whole = fcntl(fd, F_GETFL) & O_APPEND;
    lseek(fd, 0, SEEK_END);
    const char *cause = !write_fully(fd, "\n]}\n", 4) ? errno_text(errno)
                        : is_whole                    ? NULL
                                                      : "a write failed";
    if (close(fd) != 0 && !cause)
        cause = errno_text(errno);
    if (!cause)
        return;
    notice("warning: --trace: can't write %s: %s", path, cause);
    remove_partial(path);
}

void trace_add(Buffer *events, int thread, const char *name, uint64_t start, uint64_t end) {
    buffer_format(events,
                  ",\n{\"ph\":\"X\",\"pid\":0,\"tid\":%d,\"name\":\"%s\",\"ts\":%.3f,\"dur\":%.3f}",
                  thread, name, (double)start / 1e3, (double)(end - start) / 1e3);
}

/* A failure is no reason to stop training. It clears O_APPEND, a flag that all processes share, to
 * tell trace_close. */
void trace_flush(int fd, Buffer *events) {
    if (!write_fully(fd, events->data, events->size))
        fcntl(fd, F_SETFL, 0);
    events->size = 0;
}
