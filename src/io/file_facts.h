/* What is known of a file or URL before it is read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { FILE_HEAD_SIZE = 64 << 10 };

#define FILE_HAS_CHANGED "the file changed while it was in use; start again once it is complete"

typedef struct {
    bool is_folder;
    bool is_seekable;   /* false for a pipe, a device, or a server without ranges */
    bool is_missing;    /* after a failure: it isn't there, rather than out of reach for now */
    uint64_t size;      /* 0 where it isn't known */
    uint64_t stamp;     /* changes when the content may have; every time, if a server can't tell */
    uint64_t version;   /* every later read is checked against it; 0 for a folder or a pipe */
    uint64_t head_hash; /* only from file_probe */
} FileFacts;
