#include "source/columnar/shelf.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum { ALIGNMENT = 8 };

/* The first word counts the bytes in use, and the slots follow it. */
static ShelfSlot *used(const Shelf *shelf) {
    return (ShelfSlot *)shelf->start;
}

/* Under a limit on address space a smaller one serves, at the cost of decoding again. */
bool shelf_create(Shelf *shelf, size_t slot_count, uint64_t capacity, Error *error) {
    uint64_t least = (1 + slot_count) * sizeof(ShelfSlot);
    for (;; capacity /= 8) {
        void *start = mmap(NULL, least + capacity, PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (start != MAP_FAILED) {
            *shelf = (Shelf){start, least + capacity, true};
            *used(shelf) = least;
            return true;
        }
        if (!capacity)
            return FAIL(error, ERROR_SYSTEM, "no memory for its index: %s", errno_text(errno));
    }
}

void shelf_destroy(Shelf *shelf) {
    if (shelf->is_mapped)
        munmap(shelf->start, shelf->capacity);
    *shelf = (Shelf){0};
}

Bytes shelf_contents(const Shelf *shelf) {
    return (Bytes){shelf->start, *used(shelf)};
}

Shelf shelf_of_contents(Bytes contents) {
    return (Shelf){(uint8_t *)contents.data, contents.size, false};
}

ShelfSlot *shelf_slot(const Shelf *shelf, size_t number) {
    return used(shelf) + 1 + number;
}

uint8_t *shelf_item(const Shelf *shelf, ShelfSlot *slot) {
    uint64_t offset = atomic_load_explicit(slot, memory_order_acquire);
    return offset ? shelf->start + offset : NULL;
}

static uint8_t *add(const Shelf *shelf, ShelfSlot *slot, Bytes item) {
    uint64_t size = ROUND_UP(item.size, ALIGNMENT), offset = *used(shelf);
    do {
        if (*slot || size > shelf->capacity - offset)
            return shelf_item(shelf, slot);
    } while (!atomic_compare_exchange_weak(used(shelf), &offset, offset + size));
    memcpy(shelf->start + offset, item.data, item.size);
    /* The first to finish wins, since an item may hold slots of its own. */
    atomic_compare_exchange_strong(slot, &(uint64_t){0}, offset);
    return shelf_item(shelf, slot);
}

void *shelf_keep(const Shelf *shelf, ShelfSlot *slot, Buffer *made, bool is_whole, Arena *arena) {
    void *item = is_whole ? add(shelf, slot, buffer_bytes(made)) : NULL;
    if (is_whole && !item)
        item = arena_text(arena, buffer_bytes(made));
    buffer_free(made);
    return item;
}
