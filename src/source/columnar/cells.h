/* The cells of a table's wanted leaves, by row.
 *
 * Small values are decoded a chunk at a time, and kept. Large ones, such as images, stay in the
 * file: what is kept is each one's ValuePlace, learnt a page at a time. Both are kept on a shelf,
 * which is filled when the file is indexed, or by the workers as they go where a remote one has not
 * been.
 */
#pragma once

#include "source/columnar/access.h"
#include "source/columnar/entries.h"
#include "source/columnar/shelf.h"

typedef enum {
    WANT_ENTRIES,
    WANT_TEXT,     /* for cells_text alone, so that large values may stay in the file */
    WANT_FALLBACK, /* entries, of the row groups where the leaf wanted before it has nulls */
} Want;

typedef struct {
    int leaf;
    bool is_placed, is_fallback;
} Wanted;

/* Set `table`, and zero the rest. */
typedef struct {
    Table *table;
    Buffer wanted; /* Wanted */
    Shelf shelf;
} Cells;

typedef struct {
    size_t group;
    uint64_t row; /* in the group */
} RowName;

/* Checks that the leaves below `node` can be read, and loads their codecs. Call it before the shelf
 * is made. */
bool cells_want(Cells *cells, int node, Want want, Error *error);
bool cells_make_shelf(Cells *cells, Error *error);
void cells_free(Cells *cells);

/* Puts on the shelf all that there is to learn or, unless it `is_thorough`, what a remote table's
 * page index says. The second puts all entries of one leaf there. Both reset the access's arena. */
bool cells_fill_shelf(const Cells *cells, TableAccess *access, bool is_thorough);
bool cells_load_leaf(const Cells *cells, TableAccess *access, int leaf);

/* The codec of a placed leaf whose values can't be decoded one by one, or BLOCK_PLAIN. */
BlockCodec cells_whole_page_codec(const Cells *cells, int *leaf);

/* Both borrow from the shelf or the access, and their errors name the column. The second is as
 * cell_as_text. */
bool cells_entries(const Cells *cells, TableAccess *access, ChunkName chunk, Entries *entries);
bool cells_text(const Cells *cells, TableAccess *access, RowName row, int node, Bytes *text);
