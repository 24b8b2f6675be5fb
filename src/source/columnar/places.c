#include "source/columnar/places.h"

#include "source/columnar/snappy_values.h"

#define NULL_NUMBER UINT32_MAX

/* Bytes, at most, in a page that holds only a dictionary's numbers. */
enum { NUMBERS_A_ROW = 16 };

typedef struct {
    Page page;
    ShelfSlot places;
} ListedPage;

typedef struct {
    uint64_t count;
    ListedPage pages[];
} PageList;

typedef struct {
    uint32_t count;
    uint32_t are_numbers; /* of the dictionary's entries, 32 bits each, in place of the places */
    ValuePlace places[];
} PlaceList;

static PageList *find_pages(PlacedChunk chunk, TableAccess *access) {
    const Table *table = access->table;
    PageList *known = (PageList *)shelf_item(chunk.shelf, chunk.slot);
    Span listing = table_chunk(table, chunk.name)->page_listing;
    if (!known && access->is_ahead)
        access_foresee_page(access, listing, false);
    if (known || access->is_ahead)
        return known;
    Buffer pages = {0}, made = {0};
    bool ok = access_hold(access, listing) && table->format->list_pages(access, chunk.name, &pages);
    uint64_t count = pages.size / sizeof(Page), rows = 0;
    buffer_append(&made, &count, sizeof count);
    for (size_t i = 0; i < count; i++) {
        ListedPage listed = {.page = ((const Page *)pages.data)[i]};
        listed.page.first_row = rows;
        rows += listed.page.row_count;
        buffer_append(&made, &listed, sizeof listed);
    }
    buffer_free(&pages);
    ok = ok && access_check_rows(access, rows, table_group_rows(table, chunk.name.group));
    return shelf_keep(chunk.shelf, chunk.slot, &made, ok, access->arena);
}

static void finish_places(Buffer *made, size_t count) {
    PlaceList *list = (PlaceList *)made->data;
    *list = (PlaceList){(uint32_t)count, .are_numbers = true};
    for (const ValuePlace *place = list->places; place < list->places + count; place++)
        list->are_numbers &= place->kind == PLACE_NULL ||
                             (place->kind == PLACE_DICTIONARY && place->skip != NULL_NUMBER);
    if (!list->are_numbers)
        return;
    for (size_t i = 0; i < count; i++) {
        uint32_t number = list->places[i].kind == PLACE_NULL ? NULL_NUMBER : list->places[i].skip;
        memcpy(made->data + sizeof *list + i * sizeof number, &number, sizeof number);
    }
    made->size = sizeof *list + count * sizeof(uint32_t);
}

static ValuePlace place_at(const PlaceList *list, size_t row) {
    if (!list->are_numbers)
        return list->places[row];
    uint32_t number = load_le32((const uint8_t *)list->places + row * sizeof number);
    return (ValuePlace){.kind = number == NULL_NUMBER ? PLACE_NULL : PLACE_DICTIONARY,
                        .skip = number};
}

static const PlaceList *find_places(PlacedChunk chunk, TableAccess *access, ListedPage *listed) {
    const Page *page = &listed->page;
    const PlaceList *known = (const PlaceList *)shelf_item(chunk.shelf, &listed->places);
    if (!known && access->is_ahead)
        access_foresee_page(access, page->span, false);
    if (known || access->is_ahead)
        return known;
    Buffer made = {0};
    buffer_extend(&made, sizeof(PlaceList));
    bool ok = access_hold(access, page->span) &&
              access->table->format->place_values(access, chunk.name, page, &made);
    size_t count = (made.size - sizeof(PlaceList)) / sizeof(ValuePlace);
    ok = ok && (!page->row_count || access_check_rows(access, count, page->row_count));
    if (ok)
        finish_places(&made, count);
    return shelf_keep(chunk.shelf, &listed->places, &made, ok, access->arena);
}

static bool find_place(PlacedChunk chunk, TableAccess *access, uint64_t row, ValuePlace *place) {
    PageList *list = find_pages(chunk, access);
    if (!list)
        return false;
    ListedPage *listed = list->pages;
    for (size_t count = list->count; count > 1; count -= count / 2) {
        if (listed[count / 2].page.first_row <= row)
            listed += count / 2;
    }
    bool has_dictionary = !list->pages->page.row_count;
    const PlaceList *places = find_places(chunk, access, listed);
    if (!places) {
        if (access->is_ahead && has_dictionary &&
            listed->page.span.size < (listed->page.row_count + NUMBERS_A_ROW) * NUMBERS_A_ROW)
            find_places(chunk, access, list->pages);
        return false;
    }
    *place = place_at(places, row - listed->page.first_row);
    if (place->kind != PLACE_DICTIONARY)
        return true;
    if (has_dictionary && !(places = find_places(chunk, access, list->pages)))
        return false;
    if (!has_dictionary || place->skip >= places->count)
        return ACCESS_FAIL(access, "is damaged: a value is missing from its dictionary");
    *place = place_at(places, place->skip);
    return true;
}

static bool read_whole_page(TableAccess *access, ChunkName chunk, const ValuePlace *place,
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

bool places_read(PlacedChunk chunk, TableAccess *access, uint64_t row, Bytes *value) {
    ValuePlace place;
    *value = (Bytes){0};
    if (!find_place(chunk, access, row, &place))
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
        return read_whole_page(access, chunk.name, &place, value);
    if (place.kind == PLACE_PLAIN)
        return access_read_lasting(access, span, value);
    return access_read(access, span, value) && snappy_decode_value(access, *value, &place, value);
}

bool places_learn(PlacedChunk chunk, TableAccess *access, bool is_thorough, bool *has_nulls) {
    *has_nulls = false;
    if (!find_pages(chunk, access))
        return false;
    PageList *list = (PageList *)shelf_item(chunk.shelf, chunk.slot);
    for (size_t i = 0; list && is_thorough && i < list->count; i++) {
        arena_reset(access->arena);
        const PlaceList *places = find_places(chunk, access, &list->pages[i]);
        if (!places)
            return false;
        for (size_t j = 0; j < places->count; j++)
            *has_nulls |= place_at(places, j).kind == PLACE_NULL;
    }
    return true;
}
