/* Values that stay in the file. What is kept of a chunk is its list of pages and, for each page
 * that has been reached, the ValuePlace of each value. */
#pragma once

#include "source/columnar/access.h"
#include "source/columnar/shelf.h"

/* The most that a row can take of the shelf: a page of its own, a place, and a dictionary's. */
enum { PLACES_ROOM_A_ROW = sizeof(Page) + 2 * sizeof(ShelfSlot) + 2 * sizeof(ValuePlace) };

typedef struct {
    ChunkName name;
    const Shelf *shelf;
    ShelfSlot *slot;
} PlacedChunk;

/* `value->data` is NULL for a null. The value lasts as long as the access's arena and fetch. */
bool places_read(PlacedChunk chunk, TableAccess *access, uint64_t row, Bytes *value);

/* Lists the pages and, if it `is_thorough`, places all their values. It resets the arena. */
bool places_learn(PlacedChunk chunk, TableAccess *access, bool is_thorough, bool *has_nulls);
