#include "source/columnar/entries.h"

#include <inttypes.h>
#include <math.h>

#include "base/tensor.h"

/* Then come the row starts and one more (in a list only), the values' ends (where their width
 * varies), the two levels (the second in a list only), and the values. */
typedef struct {
    uint32_t count, row_count;
} EntriesHeader;

static void append_number(Buffer *buffer, size_t number) {
    *(uint32_t *)buffer_extend(buffer, sizeof(uint32_t)) = (uint32_t)number;
}

bool entry_list_add(EntryList *list, unsigned repeated, unsigned defined, Bytes value,
                    Error *error) {
    const Node *leaf = list->leaf;
    size_t count = list->defined.size;
    bool has_value = defined == leaf->defined;
    size_t size = leaf->width ? leaf->width : has_value ? value.size : 0;
    if (count >= MIN(list->most_entries, list->most_bytes) ||
        size > list->most_bytes - list->values.size)
        return FAIL(error, ERROR_DATA,
                    "a row group of it decodes to more than the limit of %" PRIu64
                    " bytes; write smaller ones",
                    list->most_bytes);
    if (defined > leaf->defined || repeated > leaf->repeated || (repeated && !count))
        return FAIL(error, ERROR_DATA, "its nesting levels are damaged");
    list->row_count += !repeated;
    *(uint8_t *)buffer_extend(&list->defined, 1) = (uint8_t)defined;
    if (leaf->repeated)
        *(uint8_t *)buffer_extend(&list->repeated, 1) = (uint8_t)repeated;
    if (leaf->repeated && !repeated)
        append_number(&list->row_starts, count);
    uint8_t *out = buffer_extend(&list->values, size);
    if (has_value && size)
        memcpy(out, value.data, size);
    else
        memset(out, 0, size);
    if (!leaf->width)
        append_number(&list->ends, list->values.size);
    return true;
}

static void append_all(Buffer *to, const Buffer *from) {
    if (from->size)
        buffer_append(to, from->data, from->size);
}

void entry_list_pack(const EntryList *list, Buffer *packed) {
    EntriesHeader header = {(uint32_t)list->defined.size, (uint32_t)list->row_count};
    buffer_append(packed, &header, sizeof header);
    append_all(packed, &list->row_starts);
    if (list->leaf->repeated)
        append_number(packed, header.count);
    append_all(packed, &list->ends);
    append_all(packed, &list->defined);
    append_all(packed, &list->repeated);
    append_all(packed, &list->values);
}

void entry_list_free(EntryList *list) {
    Buffer *buffers[] = {&list->row_starts, &list->ends, &list->defined, &list->repeated,
                         &list->values};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
}

Entries entries_unpack(const Node *leaf, const uint8_t *packed) {
    const EntriesHeader *header = (const EntriesHeader *)packed;
    Entries entries = {leaf, header->count, .row_starts = (const uint32_t *)(header + 1)};
    entries.ends = entries.row_starts + (leaf->repeated ? header->row_count + 1 : 0);
    entries.defined = (const uint8_t *)(entries.ends + (leaf->width ? 0 : entries.count));
    entries.repeated = entries.defined + entries.count;
    entries.values = entries.repeated + (leaf->repeated ? entries.count : 0);
    return entries;
}

Bytes entries_value(const Entries *entries, uint32_t entry) {
    size_t width = entries->leaf->width;
    if (width)
        return (Bytes){entries->values + entry * width, width};
    uint32_t start = entry ? entries->ends[entry - 1] : 0;
    return (Bytes){entries->values + start, entries->ends[entry] - start};
}

__int128 value_as_whole(const Node *leaf, Bytes value) {
    unsigned __int128 bits = 0;
    for (size_t i = 0; i < value.size; i++) {
        uint8_t byte = value.data[leaf->is_big_endian ? i : value.size - 1 - i];
        if (i == 0 && byte >> 7 && leaf->value != VALUE_UNSIGNED)
            bits = ~bits;
        bits = bits << 8 | byte;
    }
    return (__int128)bits;
}

double value_as_real(const Node *leaf, Bytes value) {
    if (leaf->value != VALUE_FLOAT)
        return (double)value_as_whole(leaf, value) / pow(10, leaf->scale);
    union {
        float single;
        double wide;
    } number = {0};
    memcpy(&number, value.data, value.size);
    return value.size == sizeof number.wide     ? number.wide
           : value.size == sizeof number.single ? number.single
                                                : f16_value(load_le16(value.data));
}
