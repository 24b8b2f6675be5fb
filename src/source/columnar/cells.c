#include "source/columnar/cells.h"

#include "source/columnar/cell_text.h"
#include "source/columnar/places.h"

enum {
    MOST_WANTED = 1024,
    LONG_TEXT = 1024,        /* a row, on average: it costs less to read it than to keep it */
    ROOM_A_STRING = 4096,    /* a dictionary hides how large they are */
    LARGEST_INDEX = 16 << 20 /* of the page indexes that are read when a remote table opens */
};

static bool blame_column(TableAccess *access, int node) {
    return !access->is_ahead &&
           FAIL_IN(access->error, "column '%.100s'", table_node(access->table, node)->full_name);
}

static const Wanted *wanted_at(const Cells *cells, size_t number) {
    return (const Wanted *)cells->wanted.data + number;
}

static size_t wanted_count(const Cells *cells) {
    return cells->wanted.size / sizeof(Wanted);
}

/* The count of them, where there is none. */
static size_t find_wanted(const Cells *cells, int leaf, bool is_placed) {
    size_t number = 0;
    while (number < wanted_count(cells) && (wanted_at(cells, number)->leaf != leaf ||
                                            wanted_at(cells, number)->is_placed != is_placed))
        number++;
    return number;
}

static bool want_leaf(Cells *cells, int leaf, Want want, Error *error) {
    const Table *table = cells->table;
    uint64_t size = 0;
    for (size_t group = 0; group < table_group_count(table); group++) {
        const Chunk *chunk = table_chunk(table, (ChunkName){group, leaf});
        if (chunk->unread)
            return FAIL(error, ERROR_DATA, "%s, which is not read", chunk->unread);
        if (!block_decoder_load(table->decoder, chunk->codec, error))
            return false;
        size += chunk->decoded_size;
    }
    const Node *node = table_node(table, leaf);
    uint64_t rows = table_group_start(table, table_group_count(table));
    bool is_large = node->value == VALUE_BYTES || size > rows * LONG_TEXT;
    Wanted wanted = {leaf, want == WANT_TEXT && node->is_placeable && is_large,
                     want == WANT_FALLBACK};
    size_t number = find_wanted(cells, leaf, wanted.is_placed);
    if (number == MOST_WANTED)
        return FAIL(error, ERROR_USAGE, "more than %d columns and members are asked for",
                    MOST_WANTED);
    if (number == wanted_count(cells))
        buffer_append(&cells->wanted, &wanted, sizeof wanted);
    else
        ((Wanted *)cells->wanted.data)[number].is_fallback = false;
    return true;
}

static bool check_type(const Node *node, int number, Error *error) {
    if (node->kind != NODE_LEAF && node->end == number + 1)
        return FAIL(error, ERROR_DATA, "is a struct without members, which is not read");
    return !node->unread ||
           FAIL(error, ERROR_DATA, "has the type %s, which is not read", node->unread);
}

bool cells_want(Cells *cells, int node, Want want, Error *error) {
    Table *table = cells->table;
    bool ok = true;
    for (int at = node; ok && at != TABLE_ROOT; at = table_node(table, at)->parent)
        ok = check_type(table_node(table, at), at, error);
    for (int at = node; ok && at < table_node(table, node)->end; at++) {
        const Node *below = table_node(table, at);
        ok = check_type(below, at, error) &&
             (below->kind != NODE_LEAF ||
              want_leaf(cells, at, at == node ? want : WANT_ENTRIES, error));
    }
    return ok || FAIL_IN(error, "column '%.100s'", table_node(table, node)->full_name);
}

bool cells_make_shelf(Cells *cells, Error *error) {
    const Table *table = cells->table;
    uint64_t room = 0;
    for (size_t i = 0; i < wanted_count(cells); i++) {
        const Wanted *wanted = wanted_at(cells, i);
        uint64_t width = table_node(table, wanted->leaf)->width;
        uint64_t each = wanted->is_placed ? PLACES_ROOM_A_ROW
                        : width           ? width + 2 + sizeof(uint32_t)
                                          : ROOM_A_STRING;
        for (size_t group = 0; group < table_group_count(table); group++) {
            const Chunk *chunk = table_chunk(table, (ChunkName){group, wanted->leaf});
            uint64_t entries = MIN(chunk->entry_count, UINT32_MAX) + table_group_rows(table, group);
            room += MIN((entries + 4) * each + (wanted->is_placed ? 0 : chunk->decoded_size),
                        4 * table_most_bytes(table));
        }
    }
    /* Twice over, for the items that workers make at the same time. */
    return shelf_create(&cells->shelf, table_group_count(table) * wanted_count(cells), 2 * room,
                        error);
}

void cells_free(Cells *cells) {
    shelf_destroy(&cells->shelf);
    buffer_free(&cells->wanted);
}

static ShelfSlot *slot_of(const Cells *cells, ChunkName chunk, bool is_placed) {
    return shelf_slot(&cells->shelf, chunk.group * wanted_count(cells) +
                                         find_wanted(cells, chunk.leaf, is_placed));
}

static PlacedChunk placed(const Cells *cells, ChunkName chunk) {
    return (PlacedChunk){chunk, &cells->shelf, slot_of(cells, chunk, true)};
}

static const uint8_t *make_entries(const Cells *cells, TableAccess *access, ChunkName chunk) {
    const Table *table = cells->table;
    EntryList list = {table_node(table, chunk.leaf), table_most_entries(table),
                      .most_bytes = table_most_bytes(table)};
    Buffer packed = {0};
    bool ok = table->format->read_entries(access, chunk, &list) &&
              access_check_rows(access, list.row_count, table_group_rows(table, chunk.group));
    if (ok)
        entry_list_pack(&list, &packed);
    entry_list_free(&list);
    return shelf_keep(&cells->shelf, slot_of(cells, chunk, false), &packed, ok, access->arena);
}

bool cells_entries(const Cells *cells, TableAccess *access, ChunkName chunk, Entries *entries) {
    const uint8_t *packed = shelf_item(&cells->shelf, slot_of(cells, chunk, false));
    if (!packed && access->is_ahead)
        access_foresee_page(access, table_chunk(cells->table, chunk)->span, false);
    else if (!packed)
        packed = make_entries(cells, access, chunk);
    if (!packed)
        return blame_column(access, chunk.leaf);
    *entries = entries_unpack(table_node(cells->table, chunk.leaf), packed);
    return true;
}

bool cells_text(const Cells *cells, TableAccess *access, RowName row, int node, Bytes *text) {
    if (find_wanted(cells, node, true) < wanted_count(cells))
        return places_read(placed(cells, (ChunkName){row.group, node}), access, row.row, text) ||
               blame_column(access, node);
    const Node *target = table_node(cells->table, node);
    Entries *leaves = arena_calloc(access->arena, target->end - node, sizeof *leaves);
    bool ok = true;
    for (int i = 0; (ok || access->is_ahead) && i < target->end - node; i++) {
        if (target[i].kind == NODE_LEAF)
            ok &= cells_entries(cells, access, (ChunkName){row.group, node + i}, &leaves[i]);
    }
    if (!ok || (access->is_ahead && (target->kind != NODE_LEAF || target->repeated)))
        return false;
    return cell_as_text(cells->table, node, leaves, row.row, access->arena, text, access->error) ||
           blame_column(access, node);
}

/* The page indexes of all chunks lie together. */
static bool hold_page_indexes(const Cells *cells, TableAccess *access, bool *are_held) {
    const Table *table = cells->table;
    uint64_t start = UINT64_MAX, end = 0;
    for (size_t i = 0; i < table_group_count(table) * wanted_count(cells); i++) {
        const Wanted *wanted = wanted_at(cells, i % wanted_count(cells));
        Span index =
            table_chunk(table, (ChunkName){i / wanted_count(cells), wanted->leaf})->page_index;
        start = wanted->is_placed && index.size ? MIN(start, index.offset) : start;
        end = wanted->is_placed && index.size ? MAX(end, span_end(index)) : end;
    }
    *are_held = start >= end || end - start <= LARGEST_INDEX;
    return start >= end || !*are_held || access_hold(access, (Span){start, end - start});
}

bool cells_fill_shelf(const Cells *cells, TableAccess *access, bool is_thorough) {
    const Table *table = cells->table;
    bool are_held = false, had_nulls = true;
    if (table->is_remote && !hold_page_indexes(cells, access, &are_held))
        return false;
    for (size_t i = 0; i < table_group_count(table) * wanted_count(cells); i++) {
        const Wanted *wanted = wanted_at(cells, i % wanted_count(cells));
        ChunkName chunk = {i / wanted_count(cells), wanted->leaf};
        bool is_listed = wanted->is_placed && are_held && table_chunk(table, chunk)->has_page_list;
        bool is_needed = is_thorough ? had_nulls || !wanted->is_fallback : is_listed;
        had_nulls = true;
        if (!is_needed)
            continue;
        arena_reset(access->arena);
        if (!(wanted->is_placed
                  ? places_learn(placed(cells, chunk), access, is_thorough, &had_nulls) ||
                        blame_column(access, chunk.leaf)
                  : cells_entries(cells, access, chunk, &(Entries){0})))
            return FAIL_IN(access->error, "row group %zu", chunk.group);
    }
    return true;
}

bool cells_load_leaf(const Cells *cells, TableAccess *access, int leaf) {
    size_t count = table_group_count(cells->table), step = access->fetch->capacity;
    bool ok = true;
    for (size_t first = 0; ok && first < count; first += step) {
        fetch_begin(access->fetch, access->fetch->reader, 0);
        for (int pass = 0; pass < 2; pass++) {
            access->is_ahead = !pass;
            ok = !pass || access_keep_promises(access);
            for (size_t group = first; ok && group < MIN(first + step, count); group++) {
                arena_reset(access->arena);
                ok = cells_entries(cells, access, (ChunkName){group, leaf}, &(Entries){0}) || !pass;
            }
        }
        fetch_end(access->fetch);
    }
    return ok;
}

BlockCodec cells_whole_page_codec(const Cells *cells, int *leaf) {
    for (size_t i = 0; i < wanted_count(cells) && table_group_count(cells->table); i++) {
        *leaf = wanted_at(cells, i)->leaf;
        BlockCodec codec = table_chunk(cells->table, (ChunkName){0, *leaf})->codec;
        if (wanted_at(cells, i)->is_placed && codec != BLOCK_PLAIN && codec != BLOCK_SNAPPY)
            return codec;
    }
    return BLOCK_PLAIN;
}
