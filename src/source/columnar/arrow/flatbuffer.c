#include "source/columnar/arrow/flatbuffer.h"

enum { OFFSET_SIZE = 4, SLOT_SIZE = 2, FIRST_SLOT = 4 };

static bool holds(FlatBuffer *buffer, uint64_t at, uint64_t size) {
    bool ok = at <= buffer->bytes.size && size <= buffer->bytes.size - at;
    buffer->is_damaged |= !ok;
    return ok;
}

static uint64_t load(FlatBuffer *buffer, uint64_t at, size_t size) {
    uint64_t bits = 0;
    if (holds(buffer, at, size))
        memcpy(&bits, buffer->bytes.data + at, size);
    return bits;
}

static Flat follow(FlatBuffer *buffer, uint64_t at) {
    uint64_t distance = load(buffer, at, OFFSET_SIZE);
    buffer->is_damaged |= !distance;
    return (Flat){buffer, distance ? at + distance : 0, 0};
}

Flat flat_root(FlatBuffer *buffer) {
    return follow(buffer, 0);
}

/* A table starts with the distance back to a list of where its fields are. */
static uint64_t find_field(Flat table, int field) {
    if (!table.at)
        return 0;
    uint64_t slots = table.at - (int32_t)load(table.buffer, table.at, OFFSET_SIZE);
    uint64_t slot = FIRST_SLOT + SLOT_SIZE * (uint64_t)field;
    if (slot + SLOT_SIZE > load(table.buffer, slots, SLOT_SIZE))
        return 0;
    uint64_t distance = load(table.buffer, slots + slot, SLOT_SIZE);
    return distance ? table.at + distance : 0;
}

int64_t flat_number(Flat table, int field, size_t size, int64_t otherwise) {
    uint64_t at = find_field(table, field), unused = 64 - 8 * size;
    return at ? (int64_t)(load(table.buffer, at, size) << unused) >> unused : otherwise;
}

Flat flat_table(Flat table, int field) {
    uint64_t at = find_field(table, field);
    return at ? follow(table.buffer, at) : (Flat){table.buffer, 0, 0};
}

Flat flat_vector(Flat table, int field, size_t item_size) {
    Flat vector = flat_table(table, field);
    uint64_t count = vector.at ? load(vector.buffer, vector.at, OFFSET_SIZE) : 0;
    if (!count || !holds(vector.buffer, vector.at + OFFSET_SIZE, count * item_size))
        return (Flat){table.buffer, 0, 0};
    return (Flat){table.buffer, vector.at + OFFSET_SIZE, count};
}

Bytes flat_string(Flat table, int field) {
    Flat vector = flat_vector(table, field, 1);
    return (Bytes){table.buffer->bytes.data + vector.at, vector.count};
}

Flat flat_item(Flat vector, uint64_t number) {
    return follow(vector.buffer, vector.at + number * OFFSET_SIZE);
}

uint64_t flat_word(Flat vector, uint64_t number) {
    return load(vector.buffer, vector.at + number * sizeof(uint64_t), sizeof(uint64_t));
}
