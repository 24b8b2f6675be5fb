/* A Parquet or Arrow file, in terms that suit both: a tree of columns, cut into groups of rows.
 *
 * Nesting is told as Parquet tells it. A leaf has an entry for each value, null and empty list.
 * An entry's `defined` level says how far down the tree it reaches, and its `repeated` level in
 * which list it is a new item, 0 for a new row. Errors give the cause alone. */
#pragma once

#include "base/bounds.h"
#include "io/block_codec.h"
#include "io/window.h"

enum { TABLE_ROOT = 0, NO_NODE = -1, LIMIT_TABLE_COLUMNS = 1 << 16 };
#define LIMIT_TABLE_METADATA (UINT64_C(1) << 28)
#define TABLE_FEATURES_KEY "huggingface"

typedef enum { NODE_LEAF, NODE_STRUCT, NODE_LIST } NodeKind;

typedef enum {
    VALUE_BOOL,
    VALUE_SIGNED,
    VALUE_UNSIGNED,
    VALUE_FLOAT,
    VALUE_DECIMAL,
    VALUE_DATE,      /* days since 1970 */
    VALUE_TIMESTAMP, /* since 1970, in seconds over 10 to the `scale` */
    VALUE_INT96,     /* nanoseconds, and a Julian day */
    VALUE_TEXT,
    VALUE_BYTES,
    VALUE_KIND_COUNT,
} CellKind;

/* Nodes lie depth first, so a node's first child follows it, and its sibling lies at `end`. */
typedef struct {
    const char *name;
    NodeKind kind;
    int parent, end, depth;
    uint8_t defined;    /* the level from which it isn't null; a list has items above that */
    uint8_t repeated;   /* the lists above it, and itself */
    const char *unread; /* NULL, or the name of a type that isn't read */

    const char *full_name; /* with those of the structs above it: "objects.bbox" */

    CellKind value;
    uint32_t width; /* of a value in bytes; 0 where it varies */
    int scale;
    bool is_big_endian;
    bool is_placeable; /* each row has one run of bytes, which can be read by itself */
    int storage;       /* the format's own number for how it is stored */
} Node;

/* One node in one group of rows. */
typedef struct {
    Span span;
    Span page_index;    /* empty without one */
    bool has_page_list; /* its pages are known from that, or from the metadata */
    Span page_listing;  /* what is worth one request, to list its pages; may be empty */
    uint64_t entry_count, decoded_size;
    BlockCodec codec;
    const char *unread; /* NULL, or what keeps it from being read */
    bool has_largest;   /* a leaf of whole numbers may state this */
    int64_t largest;
} Chunk;

/* A part of a chunk that is decoded by itself. */
typedef struct {
    Span span;
    uint64_t first_row, row_count; /* in the group; a dictionary has no rows, and comes first */
} Page;

typedef enum {
    PLACE_NULL,
    PLACE_PLAIN,      /* `stored` bytes at `offset` */
    PLACE_SNAPPY,     /* those are `literal` bytes, and then Snappy's elements */
    PLACE_PAGE,       /* those are a whole page, for TableFormat.unpack */
    PLACE_DICTIONARY, /* the entry `skip` of the chunk's dictionary */
} PlaceKind;

/* Where a value is: `size` bytes after the first `skip` that the stored ones decode to. */
typedef struct {
    uint64_t offset : 56, kind : 8;
    uint32_t stored, literal, skip, size;
} ValuePlace;

typedef struct Table Table;
typedef struct TableAccess TableAccess;
typedef struct EntryList EntryList;

typedef struct {
    size_t group;
    int leaf;
} ChunkName;

typedef struct {
    /* Reads the nodes, groups, chunks and features. */
    bool (*open)(Table *table, Bytes head, TableAccess *access);
    bool (*read_entries)(TableAccess *access, ChunkName chunk, EntryList *entries);
    /* These three are for placeable leaves. They append a Page for each page, and a ValuePlace for
     * each of a page's rows or a dictionary's entries, and decode the bytes of a PLACE_PAGE. */
    bool (*list_pages)(TableAccess *access, ChunkName chunk, Buffer *pages);
    bool (*place_values)(TableAccess *access, ChunkName chunk, const Page *page, Buffer *places);
    bool (*unpack)(TableAccess *access, ChunkName chunk, Bytes stored, Bytes *decoded);
} TableFormat;

extern const TableFormat PARQUET_TABLE, ARROW_TABLE;

bool parquet_starts(Bytes head);
bool arrow_starts(Bytes head);

/* Read-only once it is open. */
struct Table {
    const TableFormat *format;
    const char *path;
    uint64_t size, version;
    bool is_remote;
    BlockDecompressor *decoder;

    Buffer nodes;      /* Node */
    Buffer group_ends; /* uint64_t: the rows up to each group's end */
    Buffer chunks;     /* Chunk: for each group, one for each node */
    Bytes features;    /* the JSON under Hugging Face's key; lasts only while the part opens */
    uint64_t fingerprint;
    Buffer own[4]; /* the format's */
    Arena arena;
};

static inline int table_node_count(const Table *table) {
    return (int)(table->nodes.size / sizeof(Node));
}

static inline Node *table_node(const Table *table, int number) {
    return (Node *)table->nodes.data + number;
}

static inline size_t table_group_count(const Table *table) {
    return table->group_ends.size / sizeof(uint64_t);
}

/* For one past the last group, all rows. */
static inline uint64_t table_group_start(const Table *table, size_t group) {
    return group ? ((const uint64_t *)table->group_ends.data)[group - 1] : 0;
}

static inline uint64_t table_group_rows(const Table *table, size_t group) {
    return table_group_start(table, group + 1) - table_group_start(table, group);
}

static inline Chunk *table_chunk(const Table *table, ChunkName name) {
    return (Chunk *)table->chunks.data + name.group * table_node_count(table) + name.leaf;
}

size_t table_group_of(const Table *table, uint64_t row);

/* The most bytes that a page or a chunk may decode to, and the most entries in a column. They grow
 * with the file, so that a small one can't ask for much. */
uint64_t table_most_bytes(const Table *table);
uint64_t table_most_entries(const Table *table);

/* Sets the node's links and levels, and gives its number; `parent` is NO_NODE for the root. */
bool table_add_node(Table *table, int parent, Node node, bool is_nullable, int *number,
                    Error *error);
/* Fails once a list of what the metadata describes is far larger than the file. */
bool table_check_metadata(const Table *table, const Buffer *described, Error *error);
/* Appends a zeroed Chunk for each node. */
bool table_add_group(Table *table, uint64_t rows, Error *error);
/* Whether the span lies within the file. Negative numbers, cast, do not. */
bool table_holds(const Table *table, Span span);
void table_free(Table *table);
