/* A bump allocator. Reset between samples, it stops calling malloc once it has met the largest. */
#pragma once

#include "base/bytes.h"

/* Vector code may read, and write, this far past the end of any arena allocation. */
enum { ARENA_SLACK = 64 };

/* Empty when zeroed. For one thread at a time. */
typedef struct {
    struct ArenaBlock *newest;
    size_t used; /* of the newest block */
} Arena;

/* Unset memory, aligned to 64, that stays in place until the next reset. */
void *arena_alloc(Arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_calloc(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
/* Copies, with a final NUL. */
char *arena_text(Arena *arena, Bytes text) __attribute__((returns_nonnull));
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);

static inline Bytes arena_copy(Arena *arena, Bytes bytes) {
    return (Bytes){(const uint8_t *)arena_text(arena, bytes), bytes.size};
}

void arena_reset(Arena *arena);
void arena_free(Arena *arena);
