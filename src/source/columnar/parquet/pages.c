#include <inttypes.h>
#include <isa-l/crc.h>

#include "source/columnar/entries.h"
#include "source/columnar/parquet/parquet.h"
#include "source/columnar/snappy_values.h"

/* The kinds of page; the fields of a header; those of a kind's own, in version 1 and 2. */
enum { DATA_PAGE = 0, DICTIONARY_PAGE = 2, DATA_PAGE_2 };
enum { KIND = 1, DECODED_SIZE, STORED_SIZE, CHECKSUM, DATA, DICTIONARY = 7, DATA_2 };
enum { COUNT = 1, ENCODING, DEFINED_ENCODING, REPEATED_ENCODING };
enum { ENCODING_2 = 4, DEFINED_SIZE, REPEATED_SIZE, IS_COMPRESSED };

enum { USUAL_HEADER = 1024, HEADER_GROWTH = 32 };

typedef struct {
    ThriftStruct outer, own;
    int64_t kind;
    uint64_t size, stored_size; /* of the header, and of what follows it */
    uint64_t count;             /* 0 for a kind that isn't known */
} PageHeader;

typedef struct {
    PageHeader header;
    uint32_t *repeated, *defined; /* NULL where the leaf has no such levels */
    Bytes packed;                 /* the stored bytes that give `values.body` */
    BlockCodec codec;
    PageValues values;
} DecodedPage;

static bool fail_damaged(TableAccess *access, const char *what) {
    return ACCESS_FAIL(access, "a page's %s is damaged", what);
}

static bool parse_header(Bytes stored, PageHeader *header) {
    Bytes rest = stored;
    if (!thrift_take_struct(&rest, &header->outer) || !header->outer.fields[STORED_SIZE].type)
        return false;
    const ThriftValue *fields = header->outer.fields;
    int64_t kind = header->kind = fields[KIND].number;
    int own = kind == DATA_PAGE         ? DATA
              : kind == DICTIONARY_PAGE ? DICTIONARY
              : kind == DATA_PAGE_2     ? DATA_2
                                        : KIND;
    header->own = thrift_struct(&fields[own]);
    header->size = stored.size - rest.size;
    header->stored_size = fields[STORED_SIZE].number;
    header->count = header->own.fields[COUNT].number;
    return header->stored_size <= INT32_MAX && header->count <= INT32_MAX;
}

static bool decode_levels(TableAccess *access, Bytes runs, unsigned most, size_t count,
                          uint32_t **levels) {
    if (!most)
        return true;
    *levels = arena_alloc(access->arena, count * sizeof **levels);
    return parquet_decode_runs(runs, 32 - __builtin_clz(most), *levels, count) ||
           fail_damaged(access, "nesting");
}

static bool take_levels(TableAccess *access, Bytes *rest, const ThriftValue *encoding,
                        unsigned most, Bytes *runs) {
    if (most && encoding->number != RLE)
        return ACCESS_FAIL(access, "has its nulls in the encoding BIT_PACKED, which is not read");
    return !most || parquet_take_sized(rest, runs) || fail_damaged(access, "nesting");
}

/* Version 1 compresses the levels with the values, and version 2 leaves them out. */
static bool decode_body(TableAccess *access, const Node *leaf, DecodedPage *page) {
    const PageHeader *header = &page->header;
    const ThriftValue *own = header->own.fields;
    uint64_t size = header->outer.fields[DECODED_SIZE].number;
    Bytes repeated = {0}, defined = {0};
    if (header->kind == DATA_PAGE_2) {
        if (!take_bytes(&page->packed, own[REPEATED_SIZE].number, &repeated) ||
            !take_bytes(&page->packed, own[DEFINED_SIZE].number, &defined) ||
            size < repeated.size + defined.size)
            return fail_damaged(access, "header");
        size -= repeated.size + defined.size;
        if (own[IS_COMPRESSED].type && !own[IS_COMPRESSED].number)
            page->codec = BLOCK_PLAIN;
    }
    if (!access_decode(access, page->codec, page->packed, size, &page->values.body))
        return false;
    Bytes rest = page->values.body;
    page->values.count = header->count;
    if (header->kind == DICTIONARY_PAGE)
        return parquet_decode_values(
                   access, leaf,
                   own[ENCODING].number == PLAIN_DICTIONARY ? PLAIN : own[ENCODING].number, rest,
                   &page->values) &&
               (page->values.items || fail_damaged(access, "header"));
    if ((header->kind == DATA_PAGE &&
         (!take_levels(access, &rest, &own[REPEATED_ENCODING], leaf->repeated, &repeated) ||
          !take_levels(access, &rest, &own[DEFINED_ENCODING], leaf->defined, &defined))) ||
        !decode_levels(access, repeated, leaf->repeated, header->count, &page->repeated) ||
        !decode_levels(access, defined, leaf->defined, header->count, &page->defined))
        return false;
    for (size_t i = 0; page->defined && i < header->count; i++)
        page->values.count -= page->defined[i] != leaf->defined;
    int64_t encoding = own[header->kind == DATA_PAGE ? ENCODING : ENCODING_2].number;
    return parquet_decode_values(access, leaf, encoding, rest, &page->values);
}

static bool take_page(TableAccess *access, ChunkName chunk, Bytes *rest, DecodedPage *page) {
    const Table *table = access->table;
    *page = (DecodedPage){.codec = table_chunk(table, chunk)->codec};
    const PageHeader *header = &page->header;
    if (!parse_header(*rest, &page->header) || !take_bytes(rest, header->size, &page->packed) ||
        !take_bytes(rest, header->stored_size, &page->packed))
        return fail_damaged(access, "header");
    const ThriftValue *checksum = &header->outer.fields[CHECKSUM];
    if (checksum->type &&
        (uint32_t)checksum->number != crc32_gzip_refl(0, page->packed.data, page->packed.size))
        return ACCESS_FAIL(access, "a page is damaged: its checksum is wrong");
    uint64_t most = table_most_bytes(table) / sizeof(Bytes);
    if (header->count > most)
        return ACCESS_FAIL(access, "has a page of %" PRIu64 " values, and the limit is %" PRIu64,
                           header->count, most);
    return !header->count || decode_body(access, table_node(table, chunk.leaf), page);
}

static bool add_entries(TableAccess *access, const DecodedPage *page, const PageValues *dictionary,
                        EntryList *entries) {
    const PageValues *values = &page->values;
    for (size_t i = 0, next = 0; i < page->header.count; i++) {
        unsigned defined = page->defined ? page->defined[i] : 0;
        Bytes value = {0};
        if (defined == entries->leaf->defined) {
            if (values->numbers && values->numbers[next] >= dictionary->count)
                return fail_damaged(access, "dictionary");
            value =
                values->numbers ? dictionary->items[values->numbers[next]] : values->items[next];
            next++;
        }
        if (!entry_list_add(entries, page->repeated ? page->repeated[i] : 0, defined, value,
                            access->error))
            return false;
    }
    return true;
}

/* The dictionary lasts, and each other page is done with before the next. */
static bool read_entries(TableAccess *access, ChunkName name, EntryList *entries) {
    const Chunk *chunk = table_chunk(access->table, name);
    Arena scratch = {0};
    TableAccess passing = *access;
    passing.arena = &scratch;
    PageValues dictionary = {0};
    Bytes rest;
    bool ok = access_read(access, chunk->span, &rest);
    for (bool is_first = true; ok && rest.size && entries->defined.size < chunk->entry_count;
         is_first = false) {
        DecodedPage page;
        arena_reset(&scratch);
        ok = take_page(is_first ? access : &passing, name, &rest, &page);
        if (ok && page.header.kind != DICTIONARY_PAGE)
            ok = add_entries(access, &page, &dictionary, entries);
        else if (ok && is_first)
            dictionary = page.values;
        else if (ok)
            ok = fail_damaged(access, "dictionary");
    }
    arena_free(&scratch);
    return ok;
}

/* A header is short, unless it holds an image or two as the least and the greatest value. */
static bool read_header(TableAccess *access, Span left, PageHeader *header) {
    for (uint64_t size = USUAL_HEADER;; size *= HEADER_GROWTH) {
        Bytes stored;
        if (!access_read(access, (Span){left.offset, MIN(size, left.size)}, &stored))
            return false;
        if (parse_header(stored, header) && header->size + header->stored_size <= left.size)
            return true;
        if (size >= MIN(left.size, LIMIT_LINE_BYTES))
            return fail_damaged(access, "header");
    }
}

static bool list_by_headers(TableAccess *access, Span left, uint64_t rows, Buffer *pages) {
    for (uint64_t found = 0; left.size && found < rows;) {
        PageHeader header;
        if (!read_header(access, left, &header))
            return false;
        bool is_dictionary = header.kind == DICTIONARY_PAGE;
        Page page = {{left.offset, header.size + header.stored_size},
                     .row_count = is_dictionary ? 0 : header.count};
        if (is_dictionary && pages->size)
            return fail_damaged(access, "dictionary");
        if (header.count)
            buffer_append(pages, &page, sizeof page);
        found += page.row_count;
        left = (Span){span_end(page.span), left.size - page.span.size};
    }
    return true;
}

/* It has each data page's offset, size and first row. A dictionary fills the gap before them. */
static bool list_by_index(TableAccess *access, const Chunk *chunk, uint64_t rows, Buffer *pages) {
    Bytes stored;
    ThriftStruct index, item;
    if (!access_read(access, chunk->page_index, &stored))
        return false;
    if (!thrift_take_struct(&stored, &index))
        return fail_damaged(access, "index");
    Page last = {{chunk->span.offset, 0}, 0, 0};
    for (ThriftList list = thrift_list(&index.fields[1]); thrift_next(&list, &item);) {
        Page page = {{item.fields[1].number, item.fields[2].number}, item.fields[3].number, 0};
        if (!table_holds(access->table, page.span) || !page.span.size ||
            page.span.offset < span_end(last.span) || page.first_row < last.first_row ||
            page.first_row > rows)
            return fail_damaged(access, "index");
        bool is_first = !last.span.size;
        last.span.size = is_first ? page.span.offset - last.span.offset : last.span.size;
        last.row_count = page.first_row - last.first_row;
        if (is_first ? last.span.size : last.row_count)
            buffer_append(pages, &last, sizeof last);
        last = page;
    }
    last.row_count = rows - last.first_row;
    if (last.row_count)
        buffer_append(pages, &last, sizeof last);
    return true;
}

static bool list_pages(TableAccess *access, ChunkName name, Buffer *pages) {
    const Chunk *chunk = table_chunk(access->table, name);
    uint64_t rows = table_group_rows(access->table, name.group);
    return chunk->has_page_list ? list_by_index(access, chunk, rows, pages)
                                : list_by_headers(access, chunk->span, rows, pages);
}

/* `packed` is where the page's packed bytes lie in the file. */
static ValuePlace place_of(const DecodedPage *page, Span whole, uint64_t packed, size_t number) {
    const PageValues *values = &page->values;
    if (values->numbers)
        return (ValuePlace){.kind = PLACE_DICTIONARY, .skip = values->numbers[number]};
    uint32_t skip = (uint32_t)(values->items[number].data - values->body.data);
    uint32_t size = (uint32_t)values->items[number].size;
    if (!size || (page->codec == BLOCK_PLAIN && !values->is_rebuilt))
        return (ValuePlace){size ? packed + skip : 0, PLACE_PLAIN, size, .size = size};
    return (ValuePlace){whole.offset, PLACE_PAGE, (uint32_t)whole.size, .skip = skip, .size = size};
}

static bool place_values(TableAccess *access, ChunkName chunk, const Page *listed, Buffer *places) {
    Bytes stored, rest;
    DecodedPage page;
    if (!access_read(access, listed->span, &stored) ||
        !take_page(access, chunk, (rest = stored, &rest), &page))
        return false;
    if ((page.header.kind == DICTIONARY_PAGE) != !listed->row_count)
        return fail_damaged(access, "index");
    uint64_t packed = listed->span.offset + (page.packed.data - stored.data);
    unsigned defined = table_node(access->table, chunk.leaf)->defined;
    size_t count = page.header.count;
    ValuePlace *added = buffer_extend(places, count * sizeof *added);
    for (size_t i = 0, next = 0; i < count; i++)
        added[i] = page.defined && page.defined[i] != defined
                       ? (ValuePlace){.kind = PLACE_NULL}
                       : place_of(&page, listed->span, packed, next++);
    if (page.codec == BLOCK_SNAPPY && page.values.body.size && !page.values.is_rebuilt)
        snappy_narrow_places(page.packed, packed, added, count);
    return true;
}

static bool unpack(TableAccess *access, ChunkName chunk, Bytes stored, Bytes *decoded) {
    DecodedPage page;
    if (!take_page(access, chunk, &stored, &page))
        return false;
    *decoded = page.values.body;
    return true;
}

const TableFormat PARQUET_TABLE = {parquet_open, read_entries, list_pages, place_values, unpack};
