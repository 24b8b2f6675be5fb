/* The compressions that may wrap a whole file. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"

/* A step moves both ends forward. */
typedef struct {
    uint8_t *in, *out;
    size_t in_size, out_size;
} Flow;

typedef enum { FLOW_MORE, FLOW_END, FLOW_DAMAGED, FLOW_NO_MEMORY } FlowStatus;

typedef struct {
    const char *name;
    bool (*starts)(Bytes head);
    /* A state serves one member; a file may hold several. Sizes in a Flow stay below 4 GiB. */
    void *(*start)(void);
    FlowStatus (*step)(void *state, Flow *flow);
    void (*finish)(void *state);
} Compression;

/* NULL where `head` starts with no known magic. Text, such as "HK", may spell zlib's by chance. */
const Compression *compression_of(Bytes head);

bool gzip_starts(Bytes data);
bool zlib_starts(Bytes data);
/* Appends what can be decompressed, until `out` holds `limit` bytes. True if that was all of it. */
bool gzip_inflate(Bytes gzipped, uint64_t limit, Buffer *out);
