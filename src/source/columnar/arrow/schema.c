#include "source/columnar/arrow/arrow.h"

/* The fields of a schema, and of one of its fields. */
enum { IS_BIG_ENDIAN, FIELDS, METADATA };
enum { NAME, TYPE_KIND = 2, TYPE, DICTIONARY, CHILDREN };

enum { INT = 2, REAL, DECIMAL = 7, DATE, TIMESTAMP = 10, UNION = 14, FIXED_BYTES, FIXED_LIST };
enum { TABLE_SIZE = 4, LARGEST_SCALE = 38 };

typedef struct {
    NodeKind kind;
    ArrowStorage storage;
    int buffer_count, offset_size;
    CellKind value;
    const char *unread;
} Type;

#define FIXED(kind)                                                                                \
    { NODE_LEAF, STORED_FIXED, 2, 0, VALUE_##kind, NULL }
#define STRING(kind, size)                                                                         \
    { NODE_LEAF, STORED_OFFSETS, 3, size, VALUE_##kind, NULL }
#define LIST(size)                                                                                 \
    { NODE_LIST, STORED_OFFSETS, 2, size, VALUE_BOOL, NULL }
#define UNREAD(kind, buffers, name)                                                                \
    { NODE_##kind, STORED_INSIDE, buffers, 0, VALUE_BOOL, name }

/* A type that isn't read must be known all the same, to count its buffers. */
static const Type TYPES[] = {
    [1] = {NODE_LEAF, STORED_NULLS, 0, 0, VALUE_TEXT, NULL},
    [INT] = FIXED(SIGNED),
    [REAL] = FIXED(FLOAT),
    [4] = STRING(BYTES, 4),
    [5] = STRING(TEXT, 4),
    [6] = {NODE_LEAF, STORED_BITS, 2, 0, VALUE_BOOL, NULL},
    [DECIMAL] = FIXED(DECIMAL),
    [DATE] = FIXED(DATE),
    [9] = UNREAD(LEAF, 2, "Time"),
    [TIMESTAMP] = FIXED(TIMESTAMP),
    [11] = UNREAD(LEAF, 2, "Interval"),
    [12] = LIST(4),
    [13] = {NODE_STRUCT, STORED_INSIDE, 1, 0, VALUE_BOOL, NULL},
    [UNION] = UNREAD(STRUCT, 1, "Union"),
    [FIXED_BYTES] = FIXED(BYTES),
    [FIXED_LIST] = {NODE_LIST, STORED_INSIDE, 1, 0, VALUE_BOOL, NULL},
    [17] = LIST(4), /* a map, whose items are pairs */
    [18] = UNREAD(LEAF, 2, "Duration"),
    [19] = STRING(BYTES, 8),
    [20] = STRING(TEXT, 8),
    [21] = LIST(8),
    [22] = UNREAD(STRUCT, 0, "RunEndEncoded"),
    [23] = {NODE_LEAF, STORED_VIEWS, 2, 0, VALUE_BYTES, NULL},
    [24] = {NODE_LEAF, STORED_VIEWS, 2, 0, VALUE_TEXT, NULL},
    [25] = UNREAD(STRUCT, 3, "ListView"),
    [26] = UNREAD(STRUCT, 3, "LargeListView"),
};

/* 0 unless the bits make 1, 2, 4 ... `most` bytes. */
static uint32_t width_of(int64_t bits, int most) {
    return bits >= 8 && bits <= 8 * most && !(bits & (bits - 1)) ? (uint32_t)bits / 8 : 0;
}

/* False where they make no sense. */
static bool take_parameters(int64_t kind, Flat type, Node *node, ArrowColumn *column) {
    int64_t unit = flat_number(type, 0, sizeof(int16_t), kind == DATE);
    int64_t first =
        kind == INT || kind >= FIXED_BYTES ? flat_number(type, 0, sizeof(int32_t), 0) : 0;
    node->width = node->storage == STORED_BITS;
    if (kind == INT) {
        node->width = width_of(first, sizeof(int64_t));
        node->value = flat_number(type, 1, 1, 0) ? VALUE_SIGNED : VALUE_UNSIGNED;
    } else if (kind == REAL) {
        node->width = unit >= 0 && unit <= 2 ? 2 << unit : 0;
    } else if (kind == DECIMAL) {
        node->width = width_of(flat_number(type, 2, sizeof(int32_t), 128), sizeof(__int128));
        node->scale = (int)flat_number(type, 1, sizeof(int32_t), 0);
        if (!node->width || node->scale < 0 || node->scale > LARGEST_SCALE)
            node->unread = "Decimal of over 38 digits";
    } else if (kind == DATE || kind == TIMESTAMP) {
        bool is_days = kind == DATE && !unit;
        node->value = is_days ? VALUE_DATE : VALUE_TIMESTAMP;
        node->width = is_days ? sizeof(int32_t) : unit >= 0 && unit <= 3 ? sizeof(int64_t) : 0;
        node->scale = 3 * (int)unit;
    } else if (kind == FIXED_BYTES) {
        node->width = first > 0 && first <= (int64_t)LIMIT_SAMPLE_BYTES ? first : 0;
    } else if (kind == FIXED_LIST) {
        column->list_size = (uint32_t)first;
    } else if (kind == UNION) {
        column->buffer_count += unit != 0;
    }
    return node->width || node->unread || node->storage != STORED_FIXED;
}

static bool fail_damaged(TableAccess *access) {
    return ACCESS_FAIL(access, "its Arrow schema is damaged");
}

static bool add_fields(Table *table, int parent, Flat fields, TableAccess *access);

static bool add_field(Table *table, int parent, Flat field, TableAccess *access) {
    int64_t kind = flat_number(field, TYPE_KIND, 1, 0);
    Bytes name = flat_string(field, NAME);
    if (kind <= 0 || kind >= (int64_t)COUNT_OF(TYPES))
        return ACCESS_FAIL(access, "column '%.*s' has an unknown Arrow type, numbered %d",
                           (int)MIN(name.size, 100), (const char *)name.data, (int)kind);
    const Type *type = &TYPES[kind];
    Node node = {arena_text(&table->arena, (Bytes){name.data, MIN(name.size, 1024)}), type->kind,
                 .unread = type->unread, .value = type->value, .storage = (int)type->storage};
    ArrowColumn column = {type->buffer_count, .offset_size = type->offset_size};
    Flat dictionary = flat_table(field, DICTIONARY),
         children = flat_vector(field, CHILDREN, TABLE_SIZE);
    if (!take_parameters(kind, flat_table(field, TYPE), &node, &column) ||
        (node.kind != NODE_STRUCT && children.count != (node.kind == NODE_LIST)))
        return fail_damaged(access);
    if (dictionary.at) {
        column.dictionary_id = flat_number(dictionary, 0, sizeof(int64_t), 0);
        column.key_size = (int)width_of(
            flat_number(flat_table(dictionary, 1), 0, sizeof(int32_t), 32), sizeof(int64_t));
        node.unread = children.count ? "dictionary of lists or structs" : node.unread;
        node.kind = NODE_LEAF;
        children.count = 0;
    }
    node.is_placeable =
        node.kind == NODE_LEAF && !dictionary.at &&
        (node.storage == STORED_OFFSETS || node.storage == STORED_VIEWS || kind == FIXED_BYTES);
    if (dictionary.at && !column.key_size)
        return fail_damaged(access);
    buffer_append(&table->own[ARROW_COLUMNS], &column, sizeof column);
    int number;
    return table_add_node(table, parent, node, true, &number, access->error) &&
           add_fields(table, number, children, access);
}

static bool add_fields(Table *table, int parent, Flat fields, TableAccess *access) {
    for (uint64_t i = 0; i < fields.count; i++) {
        if (!add_field(table, parent, flat_item(fields, i), access))
            return false;
    }
    return true;
}

bool arrow_read_schema(Table *table, Flat schema, TableAccess *access) {
    if (flat_number(schema, IS_BIG_ENDIAN, sizeof(int16_t), 0))
        return ACCESS_FAIL(access, "is big-endian Arrow, which is not read");
    int root;
    buffer_append(&table->own[ARROW_COLUMNS], &(ArrowColumn){0}, sizeof(ArrowColumn));
    if (!table_add_node(table, NO_NODE, (Node){"", .kind = NODE_STRUCT}, false, &root,
                        access->error) ||
        !add_fields(table, root, flat_vector(schema, FIELDS, TABLE_SIZE), access))
        return false;
    Flat pairs = flat_vector(schema, METADATA, TABLE_SIZE);
    Bytes features = {0};
    for (uint64_t i = 0; i < pairs.count; i++) {
        if (bytes_are(flat_string(flat_item(pairs, i), 0), TABLE_FEATURES_KEY))
            features = flat_string(flat_item(pairs, i), 1);
    }
    table->features = arena_copy(access->arena, features);
    return (schema.at && !schema.buffer->is_damaged) || fail_damaged(access);
}
