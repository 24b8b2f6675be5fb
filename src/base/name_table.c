#include "base/name_table.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"

static Bytes name_at(const NameTable *table, size_t number) {
    const size_t *starts = (const size_t *)table->starts.data;
    size_t end = number + 1 < table->count ? starts[number + 1] : table->text.size;
    return (Bytes){table->text.data + starts[number], end - starts[number] - 1};
}

const char *name_table_get(const NameTable *table, size_t number) {
    return (const char *)name_at(table, number).data;
}

/* The slot that holds `name`, or the empty one where it belongs. */
static size_t *slot_for(const NameTable *table, Bytes name) {
    for (size_t at = hash_bytes(name.data, name.size, 0);; at++) {
        size_t *slot = &table->slots[at & (table->slot_count - 1)];
        if (*slot == 0 || bytes_equal(name_at(table, *slot - 1), name))
            return slot;
    }
}

static void grow(NameTable *table) {
    free(table->slots);
    table->slot_count = MAX(2 * table->slot_count, 64);
    table->slots = must_calloc(table->slot_count, sizeof *table->slots);
    buffer_reserve(&table->starts, table->slot_count / 2 * sizeof(size_t));
    for (size_t i = 0; i < table->count; i++)
        *slot_for(table, name_at(table, i)) = i + 1;
}

size_t name_table_add(NameTable *table, Bytes name) {
    if (2 * table->count >= table->slot_count)
        grow(table);
    size_t *slot = slot_for(table, name);
    if (*slot == 0) {
        buffer_append(&table->starts, &table->text.size, sizeof(size_t));
        buffer_append(&table->text, name.data, name.size);
        buffer_append(&table->text, "", 1);
        *slot = ++table->count;
    }
    return *slot - 1;
}

size_t name_table_find(const NameTable *table, Bytes name) {
    size_t slot = table->count ? *slot_for(table, name) : 0;
    return slot ? slot - 1 : NAME_ABSENT;
}

const char **names_unpack(const char **packed, size_t count, Arena *arena) {
    const char **names = count ? arena_alloc(arena, count * sizeof *names) : NULL;
    for (size_t i = 0; i < count; i++, *packed += strlen(*packed) + 1)
        names[i] = *packed;
    return names;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void names_sort(const char **names, size_t count) {
    if (count > 1)
        qsort(names, count, sizeof *names, compare_names);
}

static int compare_numbered(const void *a, const void *b, void *table) {
    return strcmp(name_table_get(table, *(const size_t *)a),
                  name_table_get(table, *(const size_t *)b));
}

size_t *name_table_sort(NameTable *table) {
    size_t count = table->count;
    size_t *order = must_calloc(count, sizeof *order);
    size_t *numbers = must_calloc(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_numbered, table);
    NameTable sorted = {0};
    for (size_t i = 0; i < count; i++)
        numbers[order[i]] = name_table_add(&sorted, name_at(table, order[i]));
    free(order);
    name_table_free(table);
    *table = sorted;
    return numbers;
}

void name_table_free(NameTable *table) {
    buffer_free(&table->text);
    buffer_free(&table->starts);
    free(table->slots);
    *table = (NameTable){0};
}
