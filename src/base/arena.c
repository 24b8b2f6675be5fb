#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/memory.h"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

enum { ALIGNMENT = 64, FIRST_BLOCK = 4096 };

/* A block larger than this served a rare giant, and isn't worth keeping. */
static const size_t LARGEST_KEPT = (size_t)256 << 20;

typedef struct ArenaBlock {
    struct ArenaBlock *older;
    uint8_t *start;
    size_t capacity;
} ArenaBlock;

/* A large photo's pixels span thousands of small pages, each a fault and later a miss in the TLB.
 */
static void ask_for_huge_pages(uint8_t *start, size_t size) {
    enum { HUGE_PAGE = 2 << 20, LEAST_SIZE = 4 * HUGE_PAGE };
    size_t lead = -(uintptr_t)start % HUGE_PAGE;
    if (size >= LEAST_SIZE)
        madvise(start + lead, (size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

static void add_block(Arena *arena, size_t capacity) {
    ArenaBlock *block = must_realloc(NULL, sizeof *block + ALIGNMENT + capacity, 1);
    block->older = arena->newest;
    block->start = (uint8_t *)ROUND_UP((uintptr_t)(block + 1), ALIGNMENT);
    block->capacity = capacity;
    ask_for_huge_pages(block->start, capacity);
    ASAN_POISON_MEMORY_REGION(block->start, capacity);
    *arena = (Arena){.newest = block};
}

void *arena_alloc(Arena *arena, size_t size) {
    size_t needed = ROUND_UP(size + ARENA_SLACK, ALIGNMENT);
    if (!arena->newest)
        add_block(arena, MAX(needed, FIRST_BLOCK));
    else if (needed > arena->newest->capacity - arena->used)
        add_block(arena, MAX(needed, MIN(2 * arena->newest->capacity, LARGEST_KEPT)));
    uint8_t *memory = arena->newest->start + arena->used;
    arena->used += needed;
    ASAN_UNPOISON_MEMORY_REGION(memory, size + ARENA_SLACK);
    return memory;
}

void *arena_calloc(Arena *arena, size_t count, size_t size) {
    return memset(arena_alloc(arena, count * size), 0, count * size);
}

char *arena_text(Arena *arena, Bytes text) {
    char *copy = arena_alloc(arena, text.size + 1);
    if (text.size)
        memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return copy;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_alloc(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void arena_reset(Arena *arena) {
    if (!arena->newest)
        return;
    if (!arena->newest->older && arena->newest->capacity <= LARGEST_KEPT) {
        ASAN_POISON_MEMORY_REGION(arena->newest->start, arena->used);
        arena->used = 0;
        return;
    }
    size_t total = 0;
    for (const ArenaBlock *block = arena->newest; block; block = block->older)
        total += block->capacity;
    arena_free(arena);
    add_block(arena, MIN(total, LARGEST_KEPT));
}

void arena_free(Arena *arena) {
    while (arena->newest) {
        ArenaBlock *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    arena->used = 0;
}
