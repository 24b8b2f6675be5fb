#include "source/columnar/cells.h"

#include <inttypes.h>

#include "source/columnar/cell_text.h"
#include "source/columnar/snappy_blocks.h"

enum {
    LONG_TEXT = 1024,        /* a row, on average: it costs less to read it than to keep it */
    ROOM_A_STRING = 4096,    /* a dictionary hides how large they are */
    NUMBERS_A_ROW = 16,      /* bytes, at most, in a page that holds only a dictionary's numbers */
    LARGEST_INDEX = 16 << 20 /* of the page indexes that are read when a remote table opens */
};

typedef struct {
    Page page;
    ShelfSlot places;
} ListedPage;

typedef struct {
    uint64_t count;
    ListedPage pages[];
} PageList;

typedef struct {
    uint64_t count;
    Place places[];
} PlaceList;

const char *column_full_name(const Table *table, int node, Arena *arena) {
    const Node *own = table_node(table, node);
    if (own->parent <= TABLE_ROOT)
        return own->name;
    const char *above = column_full_name(table, own->parent, arena);
    bool is_item = table_node(table, own->parent)->kind == NODE_LIST;
    return is_item ? above : arena_format(arena, "%s.%s", above, own->name);
}

static bool blame_column(TableAccess *access, int node) {
    return !access->is_ahead && FAIL_IN(access->error, "column '%.100s'",
                                        column_full_name(access->table, node, access->arena));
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
    return ok || FAIL_IN(error, "column '%.100s'", column_full_name(table, node, &table->arena));
}

bool cells_make_shelf(Cells *cells, Error *error) {
    const Table *table = cells->table;
    uint64_t room = 0;
    for (size_t i = 0; i < wanted_count(cells); i++) {
        const Wanted *wanted = wanted_at(cells, i);
        uint64_t width = table_node(table, wanted->leaf)->width;
        uint64_t each = wanted->is_placed
                            ? sizeof(ListedPage) + sizeof(PlaceList) + 2 * sizeof(Place)
                        : width ? width + 2 + sizeof(uint32_t)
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

/* Frees `made`. Returns the item on the shelf, or else in the arena; NULL unless it `is_whole`. */
static void *keep(const Cells *cells, TableAccess *access, ShelfSlot *slot, Buffer *made,
                  bool is_whole) {
    void *item = is_whole ? shelf_add(&cells->shelf, slot, buffer_bytes(made)) : NULL;
    if (is_whole && !item)
        item = arena_text(access->arena, buffer_bytes(made));
    buffer_free(made);
    return item;
}

static bool check_rows(TableAccess *access, uint64_t found, uint64_t stated) {
    return found == stated ||
           ACCESS_FAIL(access, "is damaged: it has %" PRIu64 " rows where %" PRIu64 " are stated",
                       found, stated);
}

static const uint8_t *make_entries(const Cells *cells, TableAccess *access, ChunkName chunk) {
    const Table *table = cells->table;
    EntryList list = {table_node(table, chunk.leaf), table_most_entries(table),
                      .most_bytes = table_most_bytes(table)};
    Buffer packed = {0};
    bool ok = table->format->read_entries(access, chunk, &list) &&
              check_rows(access, list.row_count, table_group_rows(table, chunk.group));
    if (ok)
        entry_list_pack(&list, &packed);
    entry_list_free(&list);
    return keep(cells, access, slot_of(cells, chunk, false), &packed, ok);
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

static PageList *find_pages(const Cells *cells, TableAccess *access, ChunkName chunk) {
    const Table *table = cells->table;
    ShelfSlot *slot = slot_of(cells, chunk, true);
    PageList *known = (PageList *)shelf_item(&cells->shelf, slot);
    Span listing = table_chunk(table, chunk)->page_listing;
    if (!known && access->is_ahead)
        access_foresee_page(access, listing, false);
    if (known || access->is_ahead)
        return known;
    Buffer pages = {0}, made = {0};
    bool ok = access_hold(access, listing) && table->format->list_pages(access, chunk, &pages);
    uint64_t count = pages.size / sizeof(Page), rows = 0;
    buffer_append(&made, &count, sizeof count);
    for (size_t i = 0; i < count; i++) {
        ListedPage listed = {.page = ((const Page *)pages.data)[i]};
        listed.page.first_row = rows;
        rows += listed.page.row_count;
        buffer_append(&made, &listed, sizeof listed);
    }
    buffer_free(&pages);
    return keep(cells, access, slot, &made,
                ok && check_rows(access, rows, table_group_rows(table, chunk.group)));
}

static const PlaceList *find_places(const Cells *cells, TableAccess *access, ChunkName chunk,
                                    ListedPage *listed) {
    const Page *page = &listed->page;
    const PlaceList *known = (const PlaceList *)shelf_item(&cells->shelf, &listed->places);
    if (!known && access->is_ahead)
        access_foresee_page(access, page->span, false);
    if (known || access->is_ahead)
        return known;
    Buffer made = {0};
    buffer_extend(&made, sizeof(PlaceList));
    bool ok = access_hold(access, page->span) &&
              cells->table->format->place_values(access, chunk, page, &made);
    uint64_t count = ((PlaceList *)made.data)->count = (made.size - sizeof count) / sizeof(Place);
    return keep(cells, access, &listed->places, &made,
                ok && (!page->row_count || check_rows(access, count, page->row_count)));
}

static bool find_place(const Cells *cells, TableAccess *access, ChunkName chunk, uint64_t row,
                       Place *place) {
    PageList *list = find_pages(cells, access, chunk);
    if (!list)
        return false;
    ListedPage *listed = list->pages;
    for (size_t count = list->count; count > 1; count -= count / 2) {
        if (listed[count / 2].page.first_row <= row)
            listed += count / 2;
    }
    bool has_dictionary = !list->pages->page.row_count;
    const PlaceList *places = find_places(cells, access, chunk, listed);
    if (!places) {
        if (access->is_ahead && has_dictionary &&
            listed->page.span.size < (listed->page.row_count + NUMBERS_A_ROW) * NUMBERS_A_ROW)
            find_places(cells, access, chunk, list->pages);
        return false;
    }
    *place = places->places[row - listed->page.first_row];
    if (place->kind != PLACE_DICTIONARY)
        return true;
    if (has_dictionary && !(places = find_places(cells, access, chunk, list->pages)))
        return false;
    if (!has_dictionary || place->skip >= places->count)
        return ACCESS_FAIL(access, "is damaged: a value is missing from its dictionary");
    *place = places->places[place->skip];
    return true;
}

static bool read_whole_page(TableAccess *access, ChunkName chunk, const Place *place,
                            Bytes *value) {
    PageKey key = {access->table, {place->offset, place->stored}, true};
    Span part = {place->skip, place->size};
    Bytes stored, decoded;
    if (page_cache_copy(access->cache, key, part, access->arena, value))
        return true;
    if (!access_read(access, key.span, &stored) ||
        !access->table->format->unpack(access, chunk, stored, &decoded))
        return false;
    if (span_end(part) > decoded.size)
        return ACCESS_FAIL(access, "is damaged: a value lies outside its page");
    page_cache_put(access->cache, key, decoded);
    *value = arena_copy(access->arena, (Bytes){decoded.data + part.offset, part.size});
    return true;
}

static bool read_placed(const Cells *cells, TableAccess *access, ChunkName chunk, uint64_t row,
                        Bytes *value) {
    Place place;
    *value = (Bytes){0};
    if (!find_place(cells, access, chunk, row, &place))
        return false;
    if (place.kind == PLACE_NULL)
        return true;
    Span span = {place.offset, place.stored};
    if (access->is_ahead && place.kind == PLACE_PAGE)
        access_foresee_page(access, span, true);
    else if (access->is_ahead)
        access_foresee(access, span);
    if (access->is_ahead)
        return false;
    if (place.kind == PLACE_PAGE)
        return read_whole_page(access, chunk, &place, value);
    if (place.kind == PLACE_PLAIN)
        return access_read_lasting(access, span, value);
    if (!access_read(access, span, value) ||
        !snappy_decode_blocks(access, *value, place.decoded, value))
        return false;
    *value = (Bytes){value->data + place.skip, place.size};
    return true;
}

bool cells_text(const Cells *cells, TableAccess *access, RowName row, int node, Bytes *text) {
    if (find_wanted(cells, node, true) < wanted_count(cells))
        return read_placed(cells, access, (ChunkName){row.group, node}, row.row, text) ||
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

static bool place_all(const Cells *cells, TableAccess *access, ChunkName chunk, bool *has_nulls) {
    *has_nulls = false;
    if (!find_pages(cells, access, chunk))
        return false;
    PageList *list = (PageList *)shelf_item(&cells->shelf, slot_of(cells, chunk, true));
    for (size_t i = 0; list && !cells->table->is_remote && i < list->count; i++) {
        arena_reset(access->arena);
        const PlaceList *places = find_places(cells, access, chunk, &list->pages[i]);
        if (!places)
            return false;
        for (size_t j = 0; j < places->count; j++)
            *has_nulls |= places->places[j].kind == PLACE_NULL;
    }
    return true;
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

bool cells_fill_shelf(const Cells *cells, TableAccess *access) {
    const Table *table = cells->table;
    bool are_held = false, had_nulls = true;
    if (table->is_remote && !hold_page_indexes(cells, access, &are_held))
        return false;
    for (size_t i = 0; i < table_group_count(table) * wanted_count(cells); i++) {
        const Wanted *wanted = wanted_at(cells, i % wanted_count(cells));
        ChunkName chunk = {i / wanted_count(cells), wanted->leaf};
        bool is_listed = wanted->is_placed && are_held && table_chunk(table, chunk)->has_page_list;
        bool is_needed = table->is_remote ? is_listed : had_nulls || !wanted->is_fallback;
        had_nulls = true;
        if (!is_needed)
            continue;
        arena_reset(access->arena);
        if (!(wanted->is_placed
                  ? place_all(cells, access, chunk, &had_nulls) || blame_column(access, chunk.leaf)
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
