/* The steps of reading Arrow's stream and file formats. A record batch is a group of rows. Errors
 * give the cause alone. */
#pragma once

#include "source/columnar/access.h"
#include "source/columnar/arrow/flatbuffer.h"

/* A node's `storage`: what its buffers hold, after the one that marks its nulls. */
typedef enum {
    STORED_NULLS,   /* no buffer at all */
    STORED_BITS,    /* a bit a value */
    STORED_FIXED,   /* the values */
    STORED_OFFSETS, /* where each value starts, or each list's items; then the values, if a leaf */
    STORED_VIEWS,   /* a short value, or the place of a long one in the buffers that follow */
    STORED_INSIDE,  /* nothing: a struct, or a list of one length */
} ArrowStorage;

/* What more there is to know of a node. */
typedef struct {
    int buffer_count;
    int offset_size;
    uint32_t list_size;
    int key_size; /* where it has a dictionary: of the numbers that stand for its values */
    int64_t dictionary_id;
    size_t latest_dictionary; /* 1 more than its place among the dictionaries; 0 before any */
} ArrowColumn;

/* A node in one batch, or a dictionary. */
typedef struct {
    uint64_t length, null_count;
    size_t first_buffer, buffer_count;
    BlockCodec codec;
    size_t dictionary; /* as ArrowColumn.latest_dictionary */
} ArrayNode;

/* Table.own: an ArrowColumn for each node; an ArrayNode for each chunk; one for each dictionary;
 * and a Span for each buffer. */
enum { ARROW_COLUMNS, ARROW_ARRAYS, ARROW_DICTIONARIES, ARROW_BUFFERS };

static inline ArrowColumn *arrow_column(const Table *table, int node) {
    return (ArrowColumn *)table->own[ARROW_COLUMNS].data + node;
}

static inline Span arrow_buffer(const Table *table, const ArrayNode *array, size_t number) {
    return ((const Span *)table->own[ARROW_BUFFERS].data)[array->first_buffer + number];
}

/* From the start of the first to the end of the last of an array's first `count` buffers. */
Span arrow_buffers_span(const Table *table, const ArrayNode *array, size_t count);

bool arrow_open(Table *table, Bytes head, TableAccess *access);
/* The features are copied into the access's arena. */
bool arrow_read_schema(Table *table, Flat schema, TableAccess *access);
