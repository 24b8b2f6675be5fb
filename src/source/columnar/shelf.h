/* What has been learnt of a table, shared by every worker: memory that is only ever added to, and
 * holds no pointer. A slot is 0 until it gets the offset of a finished item. Two workers may make
 * the same item, and one may die at any instant, so no one waits and no one holds a lock. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

typedef _Atomic uint64_t ShelfSlot;

typedef struct {
    uint8_t *start;
    uint64_t capacity;
    bool is_mapped;
} Shelf;

/* Reserves address space for `slot_count` slots and up to `capacity` bytes of items. */
bool shelf_create(Shelf *shelf, size_t slot_count, uint64_t capacity, Error *error);
void shelf_destroy(Shelf *shelf);

/* All that it holds, and a full shelf that borrows such bytes. */
Bytes shelf_contents(const Shelf *shelf);
Shelf shelf_of_contents(Bytes contents);

ShelfSlot *shelf_slot(const Shelf *shelf, size_t number);
/* The slot's item, aligned to 8; NULL without one. */
uint8_t *shelf_item(const Shelf *shelf, ShelfSlot *slot);
/* Frees `made`. If it `is_whole`, returns the item on the shelf, or in `arena` where there is no
 * room; and otherwise NULL. */
void *shelf_keep(const Shelf *shelf, ShelfSlot *slot, Buffer *made, bool is_whole, Arena *arena);
