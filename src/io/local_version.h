/* Tells whether a local file has been written to, by its size and modification time. The inode and
 * its change time are left out: they move with a chmod or a backup, and on network file systems for
 * no reason. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/hash.h"

/* 0 for what is not a regular file. */
static inline uint64_t local_version(const struct stat *status) {
    int64_t facts[] = {status->st_size, status->st_mtim.tv_sec, status->st_mtim.tv_nsec};
    return S_ISREG(status->st_mode) ? hash_bytes(facts, sizeof facts, 0) | 1 : 0;
}

/* Ask after a read: a writer sets the time before it changes a byte. Never true for version 0. */
static inline bool local_has_changed(int fd, uint64_t version) {
    struct stat status;
    return version && (fstat(fd, &status) != 0 || local_version(&status) != version);
}
