/* The decoded entries of one chunk, in a flat form that an index can hold. */
#pragma once

#include "source/columnar/table.h"

/* Set the first three, and zero the rest. */
struct EntryList {
    const Node *leaf;
    uint64_t most_entries, most_bytes;
    Buffer row_starts, ends, defined, repeated, values;
    uint64_t row_count;
};

/* `value` counts only where `defined` is the leaf's, and has the leaf's width if there is one. */
bool entry_list_add(EntryList *list, unsigned repeated, unsigned defined, Bytes value,
                    Error *error);
void entry_list_pack(const EntryList *list, Buffer *packed);
void entry_list_free(EntryList *list);

/* A view of the packed form. */
typedef struct {
    const Node *leaf;
    uint32_t count;
    const uint32_t *row_starts, *ends;
    const uint8_t *defined, *repeated, *values;
} Entries;

/* `packed` is aligned to 4. */
Entries entries_unpack(const Node *leaf, const uint8_t *packed);

/* For one past the last row, `count`. */
static inline uint32_t entries_row_start(const Entries *entries, uint64_t row) {
    return entries->leaf->repeated ? entries->row_starts[row] : (uint32_t)row;
}

static inline bool entries_have_value(const Entries *entries, uint32_t entry) {
    return entries->defined[entry] == entries->leaf->defined;
}

Bytes entries_value(const Entries *entries, uint32_t entry);

static inline bool leaf_is_whole(const Node *leaf) {
    return leaf->value == VALUE_BOOL || leaf->value == VALUE_SIGNED ||
           leaf->value == VALUE_UNSIGNED;
}

static inline bool leaf_is_number(const Node *leaf) {
    return leaf_is_whole(leaf) || leaf->value == VALUE_FLOAT || leaf->value == VALUE_DECIMAL;
}

/* For any leaf whose values are stored as whole numbers of up to 16 bytes. */
__int128 value_as_whole(const Node *leaf, Bytes value);
/* For leaf_is_number. */
double value_as_real(const Node *leaf, Bytes value);
