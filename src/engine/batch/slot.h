/* A batch in the making. The engine writes a slot while none of its rows is posted; a worker writes
 * only what belongs to a row that it has claimed. */
#pragma once

#include "engine/batch/layout.h"

/* One process's handle on a slot. */
typedef struct {
    const SlotLayout *layout;
    uint8_t *ring;
    SlotHeader *header;
    Row *rows;
    Error *faults;
} Slot;

Slot slot_at(const SlotLayout *layout, uint8_t *ring, uint32_t number);

/* The ring offset of `size` unset bytes of the heap, with ARENA_SLACK behind; 0 after an error. */
uint64_t slot_allocate(const Slot *slot, uint64_t size, Error *error);
/* Copies `bytes` into the heap, as a piece of so many bytes. */
bool slot_store(const Slot *slot, Bytes bytes, Piece *piece, Error *error);

/* For messages: the file or record that a row holds. */
const char *slot_name_row(const Slot *slot, const Source *source, uint32_t row, Arena *arena);

/* The stream that a row's transforms draw from, and the one for a view's erasing. */
Random row_random(const Row *row, uint64_t seed);
Random row_finish_random(const Row *row, uint64_t seed, int view);

static inline void *slot_part(const Slot *slot, uint64_t offset) {
    return (uint8_t *)slot->header + offset;
}

/* From an offset in the slot to one in the ring. */
static inline uint64_t slot_ring_offset(const Slot *slot, uint64_t offset) {
    return (uint8_t *)slot_part(slot, offset) - slot->ring;
}

/* The bytes of one row of a dense field. */
static inline uint64_t slot_row_size(const Slot *slot, const BatchField *field) {
    Size bucket = slot->header->bucket;
    return field->bucket_pixel_size ? field->bucket_pixel_size * bucket.width * bucket.height
                                    : field->item_size;
}

static inline void *slot_dense(const Slot *slot, const BatchField *field, uint32_t row) {
    return slot_part(slot, field->offset + row * slot_row_size(slot, field));
}

static inline Partner *slot_partners(const Slot *slot, uint32_t row) {
    Partner *all = slot_part(slot, slot->layout->partners_offset);
    return all + (size_t)row * slot->layout->partner_count;
}

/* The record of a stream's row. */
static inline Bytes slot_record(const Slot *slot, const Row *row) {
    return (Bytes){slot->ring + row->record.offset, row->record.count};
}

static inline Piece *slot_pieces(const Slot *slot, const BatchField *field) {
    return slot_part(slot, field->offset);
}

static inline Target *slot_target(const Slot *slot, const BatchField *field) {
    return &slot->header->targets[field - slot->layout->fields];
}

/* The ring offset of all a field's rows, once they are gathered. */
static inline uint64_t slot_field_offset(const Slot *slot, const BatchField *field) {
    return field->kind == FIELD_DENSE ? slot_ring_offset(slot, field->offset)
                                      : slot_target(slot, field)->offset;
}
