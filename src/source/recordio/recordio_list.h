/* The .idx file of a .rec: a key and an offset on each line. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/error.h"
#include "io/timeout.h"

typedef struct {
    uint64_t offset;
    uint64_t key_hash;
    uint32_t line;
    bool key_is_zero;
} ListedRecord;

/* Appends a ListedRecord for each line. As in MXNet, a repeated key has its last offset. */
bool recordio_list_read(const char *path, Timeout timeout, Buffer *records, Error *error);
