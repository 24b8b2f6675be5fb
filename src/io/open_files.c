#include "io/open_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/memory.h"

void open_files_init(OpenFiles *files, int limit) {
    *files = (OpenFiles){.limit = CLAMP(limit, 1, OPEN_FILES_MOST)};
}

static void close_entry(OpenFile *entry) {
    if (entry->fd >= 0)
        close(entry->fd);
    free(entry->path);
    *entry = (OpenFile){.fd = -1};
}

void open_files_close(OpenFiles *files) {
    for (int i = 0; i < files->count; i++)
        close_entry(&files->entries[i]);
    files->count = 0;
}

static OpenFile *least_recent_idle(OpenFiles *files, bool must_be_open) {
    OpenFile *oldest = NULL;
    for (OpenFile *entry = files->entries; entry < files->entries + files->count; entry++) {
        if (entry->users == 0 && (entry->path || !must_be_open) &&
            (!oldest || entry->last_use < oldest->last_use))
            oldest = entry;
    }
    return oldest;
}

int open_files_open(OpenFiles *files, const char *path) {
    int fd;
    OpenFile *idle;
    while ((fd = open(path, O_RDONLY | O_CLOEXEC)) < 0 && errno == EMFILE &&
           (idle = least_recent_idle(files, true)))
        close_entry(idle);
    return fd;
}

static OpenFile *add(OpenFiles *files, const char *path, uint64_t path_hash) {
    bool is_full = files->count == files->limit;
    OpenFile *entry = is_full ? least_recent_idle(files, false) : &files->entries[files->count];
    errno = EMFILE;
    int fd = entry ? open_files_open(files, path) : -1;
    if (fd < 0)
        return NULL;
    if (is_full)
        close_entry(entry);
    else
        files->count++;
    *entry = (OpenFile){.path = must_strdup(path), .path_hash = path_hash, .fd = fd};
    return entry;
}

OpenFile *open_files_take(OpenFiles *files, const char *path) {
    uint64_t path_hash = hash_bytes(path, strlen(path), 0);
    OpenFile *found = NULL;
    for (int i = 0; i < files->count && !found; i++) {
        OpenFile *entry = &files->entries[i];
        if (entry->path && entry->path_hash == path_hash && strcmp(entry->path, path) == 0)
            found = entry;
    }
    if (!found && !(found = add(files, path, path_hash)))
        return NULL;
    found->last_use = ++files->uses;
    found->users++;
    return found;
}
