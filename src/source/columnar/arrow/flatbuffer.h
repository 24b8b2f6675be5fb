/* FlatBuffers, as far as Arrow's metadata needs them. Nothing outside the buffer is ever read: what
 * points there counts as absent, and marks the buffer as damaged. */
#pragma once

#include "base/bytes.h"

typedef struct {
    Bytes bytes;
    bool is_damaged;
} FlatBuffer;

/* A table, or with a `count` a vector. It is absent where `at` is 0, and then has only defaults. */
typedef struct {
    FlatBuffer *buffer;
    uint64_t at, count;
} Flat;

Flat flat_root(FlatBuffer *buffer);

/* A table's fields, by number. Numbers are signed, and have `size` bytes. */
int64_t flat_number(Flat table, int field, size_t size, int64_t otherwise);
Flat flat_table(Flat table, int field);
Flat flat_vector(Flat table, int field, size_t item_size);
Bytes flat_string(Flat table, int field);

/* Of a vector of tables. */
Flat flat_item(Flat vector, uint64_t number);
/* Of a vector of structs: its 64-bit words, counted through all items. */
uint64_t flat_word(Flat vector, uint64_t number);
