/* table_column FILE COLUMN: prints each cell's text as a JSON string, or null, a line each. It
 * reaches tables that hold no image, and so are no source. */
#include <stdio.h>

#include "base/json_text.h"
#include "source/columnar/cells.h"
#include "source/columnar/choice.h"

static bool print_cells(const Cells *cells, TableAccess *access, int node) {
    Buffer line = {0};
    bool ok = true;
    for (RowName name = {0}; ok && name.group < table_group_count(cells->table); name.group++) {
        for (name.row = 0; ok && name.row < table_group_rows(cells->table, name.group);
             name.row++) {
            Bytes text;
            arena_reset(access->arena);
            line.size = 0;
            if ((ok = cells_text(cells, access, name, node, &text)) && text.data)
                json_append_string(&line, text);
            puts(line.size ? (const char *)line.data : "null");
        }
    }
    buffer_free(&line);
    return ok;
}

int main(int count, char **words) {
    Error error;
    FileFacts facts;
    uint8_t start[FILE_HEAD_SIZE];
    Bytes head = {start, 0};
    if (count != 3 || !file_probe(words[1], (Timeout){0}, &facts, start, &head.size, &error))
        return 2;
    Table table = {arrow_starts(head) ? &ARROW_TABLE : &PARQUET_TABLE, words[1], facts.size,
                   .decoder = block_decoder_create()};
    Cells cells = {.table = &table};
    PageCache *cache = page_cache_create();
    OwnAccess own;
    TableAccess *access = access_open(&own, &table, cache, (Timeout){0}, &error);
    int node;
    bool ok = table.format->open(&table, head, access) &&
              column_choice_find(&table, "COLUMN", words[2], &node, &error) &&
              cells_want(&cells, node, WANT_TEXT, &error) && cells_make_shelf(&cells, &error) &&
              cells_fill_shelf(&cells, access, true) && print_cells(&cells, access, node);
    if (!ok)
        notice("%s", error.message);
    access_close(&own);
    page_cache_destroy(cache);
    cells_free(&cells);
    table_free(&table);
    return !ok;
}
