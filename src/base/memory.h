/* Allocation that ends the process with a message when memory runs out. Sizes that come from data
 * are checked against base/bounds.h first. libstoker runs in the trainer, and uses none of this. */
#pragma once

#include <stddef.h>

#include "base/macros.h"

/* Returns `memory`, the result of a library's allocation. */
void *must_have(void *memory) __attribute__((returns_nonnull));

/* All results are released with free(). */
void *must_calloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *must_realloc(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *must_strdup(const char *text) __attribute__((returns_nonnull));
char *must_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/* One zeroed object. */
#define NEW(Type) ((Type *)must_calloc(1, sizeof(Type)))
