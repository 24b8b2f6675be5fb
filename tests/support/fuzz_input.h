/* For fuzz targets whose parser wants a file. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* A file in memory, which the caller closes. */
typedef struct {
    int fd;
    char path[32];
} FuzzFile;

static inline FuzzFile fuzz_file(const uint8_t *data, size_t size) {
    FuzzFile file = {.fd = memfd_create("input", MFD_CLOEXEC)};
    if (write(file.fd, data, size) != (ssize_t)size)
        abort();
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    return file;
}
