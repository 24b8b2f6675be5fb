#include "base/text.h"
#include "source/columnar/parquet/parquet.h"

/* The fields of a schema element, and the values of some. */
enum { TYPE = 1, LENGTH, REPETITION, NAME, CHILDREN, CONVERTED, SCALE, LOGICAL = 10 };
enum { OPTIONAL = 1, REPEATED };
enum { CONVERTED_MAP = 1, CONVERTED_PAIRS, CONVERTED_LIST, CONVERTED_DECIMAL = 5 };
enum {
    LOGICAL_MAP = 2,
    LOGICAL_LIST,
    LOGICAL_DECIMAL = 5,
    LOGICAL_TIMESTAMP = 8,
    LOGICAL_INT = 10
};
enum { LARGEST_SCALE = 38, LARGEST_DECIMAL = 16 };

#define STORED(type) (1 << (type))
#define WHOLE (STORED(INT32) | STORED(INT64))
#define STRINGS (STORED(BYTE_ARRAY) | STORED(FIXED_BYTE_ARRAY))

/* What an annotation makes of the stored types that it suits. Other annotations are passed over, as
 * the format asks. */
typedef struct {
    int stored;
    CellKind value;
    int scale;
    const char *unread;
} Meaning;

#define MEANS(types, kind, digits)                                                                 \
    { .stored = (types), .value = VALUE_##kind, .scale = (digits) }
#define UNREAD(name)                                                                               \
    { .stored = WHOLE | STRINGS, .unread = (name) }

static const Meaning CONVERTED_TYPES[] = {
    [0] = MEANS(STRINGS, TEXT, 0),
    [4] = MEANS(STRINGS, TEXT, 0),
    [CONVERTED_DECIMAL] = MEANS(WHOLE | STRINGS, DECIMAL, 0),
    [6] = MEANS(WHOLE, DATE, 0),
    [7] = UNREAD("TIME"),
    [8] = UNREAD("TIME"),
    [9] = MEANS(WHOLE, TIMESTAMP, 3),
    [10] = MEANS(WHOLE, TIMESTAMP, 6),
    [11] = MEANS(WHOLE, UNSIGNED, 0),
    [12] = MEANS(WHOLE, UNSIGNED, 0),
    [13] = MEANS(WHOLE, UNSIGNED, 0),
    [14] = MEANS(WHOLE, UNSIGNED, 0),
    [19] = MEANS(STRINGS, TEXT, 0),
    [21] = UNREAD("INTERVAL"),
};

static const Meaning LOGICAL_TYPES[THRIFT_FIELDS] = {
    [1] = MEANS(STRINGS, TEXT, 0),
    [4] = MEANS(STRINGS, TEXT, 0),
    [LOGICAL_DECIMAL] = MEANS(WHOLE | STRINGS, DECIMAL, 0),
    [6] = MEANS(WHOLE, DATE, 0),
    [7] = UNREAD("TIME"),
    [LOGICAL_TIMESTAMP] = MEANS(WHOLE, TIMESTAMP, 0),
    [12] = MEANS(STRINGS, TEXT, 0),
    [15] = MEANS(STORED(FIXED_BYTE_ARRAY), FLOAT, 0),
};

static const struct {
    CellKind value;
    uint32_t width;
} STORED_TYPES[STORAGE_COUNT] = {
    {VALUE_BOOL, 1},  {VALUE_SIGNED, 4}, {VALUE_SIGNED, 8}, {VALUE_INT96, 12},
    {VALUE_FLOAT, 4}, {VALUE_FLOAT, 8},  {VALUE_BYTES, 0},  {VALUE_BYTES, 0},
};

static void annotate(Node *leaf, const Meaning *meaning) {
    if (!(meaning->stored & STORED(leaf->storage)))
        return;
    leaf->value = meaning->value;
    leaf->scale = meaning->scale;
    leaf->unread = meaning->unread;
}

static void annotate_logically(Node *leaf, const ThriftStruct *logical, int64_t *scale) {
    for (int kind = 0; kind < THRIFT_FIELDS; kind++) {
        if (!logical->fields[kind].type)
            continue;
        annotate(leaf, &LOGICAL_TYPES[kind]);
        ThriftStruct detail = thrift_struct(&logical->fields[kind]);
        ThriftStruct unit = thrift_struct(&detail.fields[2]);
        if (kind == LOGICAL_DECIMAL)
            *scale = detail.fields[1].number;
        if (kind == LOGICAL_TIMESTAMP && leaf->value == VALUE_TIMESTAMP)
            leaf->scale = unit.fields[1].type ? 3 : unit.fields[2].type ? 6 : 9;
        if (kind == LOGICAL_INT && leaf->value == VALUE_SIGNED && !detail.fields[2].number)
            leaf->value = VALUE_UNSIGNED;
    }
}

static bool describe_leaf(const ThriftValue *element, Node *leaf) {
    int64_t length = element[LENGTH].number, scale = element[SCALE].number;
    if ((uint64_t)element[TYPE].number >= STORAGE_COUNT)
        return false;
    leaf->storage = (int)element[TYPE].number;
    if (leaf->storage == FIXED_BYTE_ARRAY && (length <= 0 || length > (int64_t)LIMIT_SAMPLE_BYTES))
        return false;
    leaf->value = STORED_TYPES[leaf->storage].value;
    leaf->width = leaf->storage == FIXED_BYTE_ARRAY ? length : STORED_TYPES[leaf->storage].width;
    if (element[CONVERTED].type && (uint64_t)element[CONVERTED].number < COUNT_OF(CONVERTED_TYPES))
        annotate(leaf, &CONVERTED_TYPES[element[CONVERTED].number]);
    ThriftStruct logical = thrift_struct(&element[LOGICAL]);
    annotate_logically(leaf, &logical, &scale);
    bool is_string = STORED(leaf->storage) & STRINGS;
    if (leaf->value == VALUE_DECIMAL) {
        leaf->is_big_endian = is_string;
        leaf->scale = (int)CLAMP(scale, 0, LARGEST_SCALE);
        if (leaf->scale != scale || !leaf->width || leaf->width > LARGEST_DECIMAL)
            leaf->unread = "DECIMAL of over 38 digits, or of varying length";
    }
    leaf->is_placeable = leaf->value == VALUE_TEXT || leaf->value == VALUE_BYTES;
    return leaf->value != VALUE_FLOAT || !is_string || leaf->width == sizeof(uint16_t);
}

typedef struct {
    Table *table;
    ThriftList elements;
    Error *error;
} SchemaWalk;

static bool fail_damaged(SchemaWalk *walk) {
    return FAIL(walk->error, ERROR_DATA, "its schema is damaged");
}

static bool add_element(SchemaWalk *walk, int parent, const ThriftValue *element, bool is_item);

static bool add_next(SchemaWalk *walk, int parent) {
    ThriftStruct next;
    return thrift_next(&walk->elements, &next) ? add_element(walk, parent, next.fields, false)
                                               : fail_damaged(walk);
}

static bool is_annotated(const ThriftValue *element, int converted, int logical) {
    return element[CONVERTED].number == converted ||
           thrift_struct(&element[LOGICAL]).fields[logical].type;
}

/* A list is a group around a repeated one around the item, but older writers leave out the middle.
 */
static bool add_list_item(SchemaWalk *walk, int list, bool is_map) {
    ThriftStruct middle, inner = {0};
    if (!thrift_next(&walk->elements, &middle) || middle.fields[REPETITION].number != REPEATED)
        return fail_damaged(walk);
    ThriftList ahead = walk->elements;
    thrift_next(&ahead, &inner);
    Bytes name = middle.fields[NAME].bytes;
    bool is_item = is_map || middle.fields[CHILDREN].number != 1 ||
                   inner.fields[REPETITION].number == REPEATED || bytes_are(name, "array") ||
                   text_ends_with(name, "_tuple");
    return is_item ? add_element(walk, list, middle.fields, true) : add_next(walk, list);
}

/* Where `is_item`, the list that the element repeats in has been added. */
static bool add_element(SchemaWalk *walk, int parent, const ThriftValue *element, bool is_item) {
    Table *table = walk->table;
    Node node = {arena_text(&table->arena, element[NAME].bytes), .kind = NODE_LIST};
    int number;
    if (element[REPETITION].number == REPEATED && !is_item && parent != NO_NODE)
        return table_add_node(table, parent, node, false, &number, walk->error) &&
               add_element(walk, number, element, true);
    int64_t children = element[CHILDREN].number;
    bool is_map = is_annotated(element, CONVERTED_MAP, LOGICAL_MAP) ||
                  (element[CONVERTED].number == CONVERTED_PAIRS && !is_item);
    if (parent != NO_NODE && !children && element[TYPE].type)
        node.kind = NODE_LEAF;
    else if (parent == NO_NODE || children != 1 ||
             !(is_map || is_annotated(element, CONVERTED_LIST, LOGICAL_LIST)))
        node.kind = NODE_STRUCT;
    if (node.kind == NODE_LEAF && !describe_leaf(element, &node))
        return fail_damaged(walk);
    if (!table_add_node(table, parent, node, element[REPETITION].number == OPTIONAL, &number,
                        walk->error))
        return false;
    if (node.kind == NODE_LIST)
        return add_list_item(walk, number, is_map);
    for (int64_t i = 0; i < children; i++) {
        if (!add_next(walk, number))
            return false;
    }
    return true;
}

bool parquet_read_schema(Table *table, const ThriftValue *elements, Error *error) {
    SchemaWalk walk = {table, thrift_list(elements), error};
    return add_next(&walk, NO_NODE) && (!walk.elements.left || fail_damaged(&walk));
}
