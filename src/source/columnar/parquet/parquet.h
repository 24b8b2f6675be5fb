/* The steps of reading Parquet. Errors give the cause alone. */
#pragma once

#include "source/columnar/access.h"
#include "source/columnar/parquet/thrift.h"

/* A leaf's `storage`. */
enum { BOOLEAN, INT32, INT64, INT96, FLOAT, DOUBLE, BYTE_ARRAY, FIXED_BYTE_ARRAY, STORAGE_COUNT };

enum {
    PLAIN = 0,
    PLAIN_DICTIONARY = 2,
    RLE = 3,
    DELTA_BINARY_PACKED = 5,
    DELTA_LENGTH_BYTE_ARRAY = 6,
    DELTA_BYTE_ARRAY = 7,
    RLE_DICTIONARY = 8,
    BYTE_STREAM_SPLIT = 9,
};

/* The footer's: TableFormat.open, and the nodes from its list of schema elements. */
bool parquet_open(Table *table, Bytes head, TableAccess *access);
bool parquet_read_schema(Table *table, const ThriftValue *elements, Error *error);

/* A page's values, without its nulls. All of it is in the access's arena, or borrowed. */
typedef struct {
    size_t count;
    Bytes *items;      /* within `body`, in rising order, for byte arrays */
    uint32_t *numbers; /* in place of `items`: entries of the dictionary */
    Bytes body;
    bool is_rebuilt; /* `body` is not what was stored */
} PageValues;

/* Decodes `values->count` of them from `stored`, which is the end of `values->body`. */
bool parquet_decode_values(TableAccess *access, const Node *leaf, int64_t encoding, Bytes stored,
                           PageValues *values);

/* Runs of equal or bit-packed numbers of `width` bits, as levels are stored. */
bool parquet_decode_runs(Bytes runs, unsigned width, uint32_t *numbers, size_t count);
/* Takes as many bytes as the four before them say. */
bool parquet_take_sized(Bytes *rest, Bytes *taken);
