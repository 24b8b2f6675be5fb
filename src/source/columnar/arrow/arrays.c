#include "source/columnar/arrow/arrow.h"
#include "source/columnar/entries.h"

enum { NULLS, FIRST, VALUES, VIEW_SIZE = 16, LONGEST_INLINE = 12 };

/* A compressed buffer starts with its decoded size, or with this where it is stored as it is. */
#define NOT_COMPRESSED UINT64_MAX

static const uint8_t BOOLEANS[] = {0, 1};

/* An array with some of its buffers in memory. */
typedef struct {
    const Node *node;
    const ArrowColumn *column;
    const ArrayNode *array;
    Bytes *buffers;
} Loaded;

/* The arrays from a column down to one of its leaves. */
typedef struct {
    TableAccess *access;
    Loaded steps[LIMIT_NESTING], dictionary;
    int count;
    EntryList *entries;
} Branch;

/* A value's bytes. */
typedef struct {
    size_t buffer;
    Span span;
} BufferSpan;

static bool fail_damaged(TableAccess *access) {
    return ACCESS_FAIL(access, "its Arrow buffers are damaged");
}

static const ArrayNode *array_of(const Table *table, ChunkName chunk) {
    return (const ArrayNode *)table->own[ARROW_ARRAYS].data +
           chunk.group * table_node_count(table) + chunk.leaf;
}

static bool decode_buffer(TableAccess *access, BlockCodec codec, Bytes stored, Bytes *decoded) {
    *decoded = stored;
    if (codec == BLOCK_PLAIN || !stored.size)
        return true;
    if (stored.size < sizeof(uint64_t))
        return fail_damaged(access);
    uint64_t size = load_le64(stored.data);
    *decoded = bytes_after(stored, sizeof size);
    return size == NOT_COMPRESSED || access_decode(access, codec, *decoded, size, decoded);
}

static bool load(TableAccess *access, int node, const ArrayNode *array, size_t most,
                 Loaded *loaded) {
    const Table *table = access->table;
    *loaded = (Loaded){table_node(table, node), arrow_column(table, node), array,
                       arena_calloc(access->arena, array->buffer_count + VALUES, sizeof(Bytes))};
    uint64_t total = 0;
    for (size_t i = !array->null_count; i < MIN(array->buffer_count, most); i++) {
        Bytes stored;
        if (!access_read_lasting(access, arrow_buffer(table, array, i), &stored) ||
            !decode_buffer(access, array->codec, stored, &loaded->buffers[i]))
            return false;
        if ((total += loaded->buffers[i].size) > 2 * table_most_bytes(table))
            return ACCESS_FAIL(access,
                               "a batch of it is larger than the limit; write smaller ones");
    }
    return !array->null_count || !array->buffer_count ||
           loaded->buffers[NULLS].size >= DIVIDE_UP(array->length, 8) || fail_damaged(access);
}

/* Of the leaf, only the first `most` buffers. */
static bool load_branch(Branch *branch, ChunkName chunk, size_t most) {
    const Table *table = branch->access->table;
    branch->count = table_node(table, chunk.leaf)->depth;
    if (branch->count < 1)
        return fail_damaged(branch->access);
    for (int step = branch->count; step-- > 0; most = SIZE_MAX) {
        if (!load(branch->access, chunk.leaf, array_of(table, chunk), most, &branch->steps[step]))
            return false;
        chunk.leaf = table_node(table, chunk.leaf)->parent;
    }
    return true;
}

static bool is_set(Bytes bits, uint64_t number) {
    return bits.data[number / 8] >> number % 8 & 1;
}

static bool is_null(const Loaded *loaded, uint64_t index) {
    return !loaded->array->buffer_count ||
           (loaded->array->null_count && !is_set(loaded->buffers[NULLS], index));
}

static bool load_number(Bytes numbers, size_t size, uint64_t index, uint64_t *number) {
    *number = 0;
    if (index >= numbers.size / size)
        return false;
    memcpy(number, numbers.data + index * size, size);
    return true;
}

/* Of a string's bytes, or of a list's items. */
static bool find_range(const Loaded *loaded, uint64_t index, Span *range) {
    uint64_t end, size = loaded->column->offset_size;
    if (!size) {
        uint64_t each =
            loaded->node->kind == NODE_LIST ? loaded->column->list_size : loaded->node->width;
        *range = (Span){index * each, each};
        return true;
    }
    if (!load_number(loaded->buffers[FIRST], size, index, &range->offset) ||
        !load_number(loaded->buffers[FIRST], size, index + 1, &end))
        return false;
    range->size = end - range->offset;
    return end >= range->offset;
}

static bool find_spot(const Loaded *loaded, uint64_t index, BufferSpan *spot) {
    spot->buffer = loaded->node->storage == STORED_OFFSETS ? VALUES : FIRST;
    if (loaded->node->storage != STORED_VIEWS)
        return find_range(loaded, index, &spot->span);
    if (index >= loaded->buffers[FIRST].size / VIEW_SIZE)
        return false;
    const uint8_t *view = loaded->buffers[FIRST].data + index * VIEW_SIZE;
    spot->span = (Span){index * VIEW_SIZE + sizeof(uint32_t), load_le32(view)};
    if (spot->span.size > LONGEST_INLINE)
        *spot = (BufferSpan){VALUES + (size_t)load_le32(view + 8),
                             {load_le32(view + 12), spot->span.size}};
    return spot->buffer < loaded->array->buffer_count;
}

static bool find_value(const Loaded *loaded, uint64_t index, Bytes *value) {
    if (loaded->node->storage == STORED_BITS) {
        if (index / 8 >= loaded->buffers[FIRST].size)
            return false;
        *value = (Bytes){&BOOLEANS[is_set(loaded->buffers[FIRST], index)], 1};
        return true;
    }
    BufferSpan spot;
    if (!find_spot(loaded, index, &spot) || span_end(spot.span) > loaded->buffers[spot.buffer].size)
        return false;
    *value = (Bytes){loaded->buffers[spot.buffer].data + spot.span.offset, spot.span.size};
    return true;
}

static bool add_value(Branch *branch, const Loaded *leaf, uint64_t index, unsigned repeated) {
    unsigned defined = leaf->node->defined;
    Bytes value = {0};
    if (leaf->column->key_size) {
        if (!load_number(leaf->buffers[FIRST], leaf->column->key_size, index, &index) ||
            !branch->dictionary.array || index >= branch->dictionary.array->length)
            return fail_damaged(branch->access);
        leaf = &branch->dictionary;
    }
    if (is_null(leaf, index))
        defined--;
    else if (!find_value(leaf, index, &value))
        return fail_damaged(branch->access);
    return entry_list_add(branch->entries, repeated, defined, value, branch->access->error);
}

static bool add_entries(Branch *branch, int step, uint64_t index, unsigned repeated) {
    const Loaded *loaded = &branch->steps[step];
    const Node *node = loaded->node;
    Error *error = branch->access->error;
    Span items;
    if (index >= loaded->array->length)
        return fail_damaged(branch->access);
    if (is_null(loaded, index))
        return entry_list_add(branch->entries, repeated, node->defined - 1, (Bytes){0}, error);
    if (node->kind == NODE_LEAF)
        return add_value(branch, loaded, index, repeated);
    if (node->kind == NODE_STRUCT)
        return add_entries(branch, step + 1, index, repeated);
    if (!find_range(loaded, index, &items))
        return fail_damaged(branch->access);
    for (uint64_t i = 0; i < items.size; i++) {
        if (!add_entries(branch, step + 1, items.offset + i, i ? node->repeated : repeated))
            return false;
    }
    return items.size ||
           entry_list_add(branch->entries, repeated, node->defined, (Bytes){0}, error);
}

static bool read_entries(TableAccess *access, ChunkName chunk, EntryList *entries) {
    const Table *table = access->table;
    const ArrayNode *dictionaries = (const ArrayNode *)table->own[ARROW_DICTIONARIES].data;
    size_t dictionary = array_of(table, chunk)->dictionary;
    Branch branch = {access, .entries = entries};
    bool ok = access_hold(access, table_chunk(table, chunk)->span) &&
              load_branch(&branch, chunk, SIZE_MAX) &&
              (!dictionary || load(access, chunk.leaf, &dictionaries[dictionary - 1], SIZE_MAX,
                                   &branch.dictionary));
    for (uint64_t row = 0; ok && row < table_group_rows(table, chunk.group); row++)
        ok = add_entries(&branch, 0, row, 0);
    return ok;
}

/* The buffers that say where the values are. */
static size_t count_locating_buffers(const Table *table, int leaf) {
    return table_node(table, leaf)->storage == STORED_FIXED ? FIRST : VALUES;
}

static bool list_pages(TableAccess *access, ChunkName chunk, Buffer *pages) {
    const Table *table = access->table;
    Page page = {arrow_buffers_span(table, array_of(table, chunk),
                                    count_locating_buffers(table, chunk.leaf)),
                 .row_count = table_group_rows(table, chunk.group)};
    buffer_append(pages, &page, sizeof page);
    return true;
}

static bool place_value(const Branch *branch, uint64_t row, ValuePlace *place) {
    *place = (ValuePlace){.kind = PLACE_NULL};
    for (const Loaded *step = branch->steps; step < branch->steps + branch->count; step++) {
        if (row >= step->array->length || is_null(step, row))
            return row < step->array->length;
    }
    const Loaded *leaf = &branch->steps[branch->count - 1];
    BufferSpan spot;
    if (!find_spot(leaf, row, &spot) || spot.span.size > UINT32_MAX)
        return false;
    Span buffer = arrow_buffer(branch->access->table, leaf->array, spot.buffer);
    uint32_t size = (uint32_t)spot.span.size;
    if (leaf->array->codec == BLOCK_PLAIN || !size) {
        *place = (ValuePlace){size ? buffer.offset + spot.span.offset : 0, PLACE_PLAIN, size,
                              .size = size};
        return !size || span_end(spot.span) <= buffer.size;
    }
    *place = (ValuePlace){buffer.offset, PLACE_PAGE, (uint32_t)MIN(buffer.size, UINT32_MAX),
                          .skip = (uint32_t)MIN(spot.span.offset, UINT32_MAX), .size = size};
    return true;
}

static bool place_values(TableAccess *access, ChunkName chunk, const Page *page, Buffer *places) {
    Branch branch = {.access = access};
    if (!load_branch(&branch, chunk, count_locating_buffers(access->table, chunk.leaf)))
        return false;
    for (uint64_t row = 0; row < page->row_count; row++) {
        if (!place_value(&branch, row, buffer_extend(places, sizeof(ValuePlace))))
            return fail_damaged(access);
    }
    return true;
}

static bool unpack(TableAccess *access, ChunkName chunk, Bytes stored, Bytes *decoded) {
    return decode_buffer(access, array_of(access->table, chunk)->codec, stored, decoded);
}

const TableFormat ARROW_TABLE = {arrow_open, read_entries, list_pages, place_values, unpack};
