/* A bounded set of descriptors for the files that one worker reads ranges of. */
#pragma once

#include <stdint.h>

enum { OPEN_FILES_MOST = 256 };

typedef struct {
    char *path;
    uint64_t path_hash, last_use;
    int fd;    /* -1 once it has made room */
    int users; /* an entry in use is never closed */
} OpenFile;

typedef struct {
    OpenFile entries[OPEN_FILES_MOST];
    int count, limit;
    uint64_t uses;
} OpenFiles;

void open_files_init(OpenFiles *files, int limit);
void open_files_close(OpenFiles *files);

/* A descriptor that is the caller's own, or -1 with errno set. If the process has none left, idle
 * entries make room. */
int open_files_open(OpenFiles *files, const char *path);

/* The caller lowers `users` when it is done. NULL with errno set, EMFILE when all are in use. */
OpenFile *open_files_take(OpenFiles *files, const char *path);
