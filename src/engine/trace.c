#include "engine/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/descriptor.h"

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
        error_set(error, ERROR_SYSTEM, "--trace: can't write %s: %s", path, strerror(errno));
        if (fd >= 0)
            close(fd);
        fd = -1;
    }
    buffer_free(&text);
    return fd;
}

void trace_close(int fd) {
    if (!write_fully(fd, "\n]}\n", 4))
        notice("warning: the --trace file is incomplete: %s", strerror(errno));
    close(fd);
}

void trace_add(Buffer *events, int thread, const char *name, uint64_t start, uint64_t end) {
    buffer_format(events,
                  ",\n{\"ph\":\"X\",\"pid\":0,\"tid\":%d,\"name\":\"%s\",\"ts\":%.3f,\"dur\":%.3f}",
                  thread, name, (double)start / 1e3, (double)(end - start) / 1e3);
}

/* A failure shows at trace_close, and is no reason to stop training. */
void trace_flush(int fd, Buffer *events) {
    write_fully(fd, events->data, events->size);
    events->size = 0;
}
