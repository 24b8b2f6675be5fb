#include "source/columnar/table.h"

#include <inttypes.h>

enum { LEAST_ALLOWANCE = 64 << 20, LARGEST_EXPANSION = 4096, BYTES_AN_ENTRY = 16 };
enum { LARGEST_METADATA_EXPANSION = 64 };

size_t table_group_of(const Table *table, uint64_t row) {
    size_t group = 0;
    for (size_t count = table_group_count(table); count > 1; count -= count / 2) {
        if (table_group_start(table, group + count / 2) <= row)
            group += count / 2;
    }
    return group;
}

static uint64_t allowance(const Table *table) {
    return LEAST_ALLOWANCE + LARGEST_EXPANSION * MIN(table->size, UINT64_C(1) << 40);
}

uint64_t table_most_bytes(const Table *table) {
    return MIN(allowance(table), LIMIT_SAMPLE_BYTES);
}

uint64_t table_most_entries(const Table *table) {
    return allowance(table) / BYTES_AN_ENTRY;
}

bool table_add_node(Table *table, int parent, Node node, bool is_nullable, int *number,
                    Error *error) {
    *number = table_node_count(table);
    node.full_name = node.name;
    if (parent != NO_NODE) {
        const Node *above = table_node(table, parent);
        if (above->kind == NODE_LIST)
            node.full_name = above->full_name;
        else if (parent != TABLE_ROOT)
            node.full_name =
                arena_format(&table->arena, "%.200s.%.200s", above->full_name, node.name);
        node.depth = above->depth + 1;
        node.defined = above->defined + (above->kind == NODE_LIST) + is_nullable;
        node.repeated = above->repeated + (node.kind == NODE_LIST);
    }
    if (node.depth > LIMIT_NESTING)
        return FAIL(error, ERROR_DATA, "its columns are nested more than %d deep", LIMIT_NESTING);
    if (*number > LIMIT_TABLE_COLUMNS)
        return FAIL(error, ERROR_DATA, "has more than %d columns", LIMIT_TABLE_COLUMNS);
    node.parent = parent;
    node.is_placeable &= !node.repeated;
    buffer_append(&table->nodes, &node, sizeof node);
    for (int at = *number; at != NO_NODE; at = table_node(table, at)->parent)
        table_node(table, at)->end = *number + 1;
    return true;
}

bool table_check_metadata(const Table *table, const Buffer *described, Error *error) {
    return described->size <=
               LEAST_ALLOWANCE + LARGEST_METADATA_EXPANSION * MIN(table->size, UINT64_C(1) << 40) ||
           FAIL(error, ERROR_DATA,
                "states far more columns and groups of rows than its size allows; it may be "
                "damaged");
}

bool table_add_group(Table *table, uint64_t rows, Error *error) {
    uint64_t end = table_group_start(table, table_group_count(table)) + rows;
    if (rows > UINT32_MAX || end > table_most_entries(table))
        return FAIL(error, ERROR_DATA,
                    "states %" PRIu64 " rows, far more than its size allows; it may be damaged",
                    end);
    buffer_append(&table->group_ends, &end, sizeof end);
    size_t size = table_node_count(table) * sizeof(Chunk);
    memset(buffer_extend(&table->chunks, size), 0, size);
    return table_check_metadata(table, &table->chunks, error);
}

bool table_holds(const Table *table, Span span) {
    return span.offset <= table->size && span.size <= table->size - span.offset;
}

void table_free(Table *table) {
    block_decoder_destroy(table->decoder);
    buffer_free(&table->nodes);
    buffer_free(&table->group_ends);
    buffer_free(&table->chunks);
    for (size_t i = 0; i < COUNT_OF(table->own); i++)
        buffer_free(&table->own[i]);
    arena_free(&table->arena);
}
