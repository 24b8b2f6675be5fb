/* A batch in the making. The engine writes a slot while none of its rows is posted; a worker writes
 * only what belongs to a row that it has claimed. */
#pragma once

#include <stdatomic.h>

#include "engine/batch/layout.h"
#include "sampler/steps.h"

/* Each pass over the rows is posted on the board; those that a batch doesn't need are left out. */
typedef enum {
    PHASE_LOAD,    /* read, decode, transform */
    PHASE_GATHER,  /* copy the pieces of unknown size into their tensors */
    PHASE_MIX,     /* the compute core, on the whole batch */
    PHASE_COLLATE, /* the host, on the whole batch, posted as one row */
    PHASE_READY,
    PHASE_FAILED,
} Phase;

/* Part of a slot's heap. Offsets count from the start of the ring. */
typedef struct {
    uint64_t offset; /* 0 for pixels that the GPU makes */
    uint64_t count;  /* of the field's items */
    int32_t height, width;
} Piece;

typedef enum { ROW_PENDING, ROW_LOADED, ROW_FAULTY } RowOutcome;

/* What a dead worker adds to the harm of the row that it was on. A kill is rarely the row's doing,
 * but the kernel's out-of-memory kill may be. */
enum { HARM_KILL = 1, HARM_CRASH = 32, HARM_FATAL = 2 * HARM_CRASH };

typedef struct {
    Position at;
    int64_t index; /* -1 in a stream */
    Piece record;  /* a stream's */
    RowOutcome outcome;
    uint16_t harm, replacements;
    bool is_rotated;
    bool has_loss;       /* of depth or bands, which the row's Error describes */
    uint8_t bad_partner; /* the one that made it faulty, from 1; or 0 */
} Row;

/* A further sample that a row's transform may ask for. */
typedef struct {
    int64_t index;
    uint32_t replacements;
} Partner;

enum { SLOT_SPARE_RECORDS = 8, SLOT_LANES = 16 };

/* Where a field that isn't dense is gathered. */
typedef struct {
    uint64_t offset;
    uint64_t starts_offset; /* of its `offsets` tensor; 0 where rows are stacked */
    uint64_t start_unit;    /* the bytes that one counts in it */
    int32_t height, width;
    uint64_t finished_offset; /* of the CPU core's output, for any kind of field */
} Target;

typedef struct {
    Batch batch;
    Size bucket; /* 0 by 0 without --buckets */
    int bucket_number;
    Phase phase;
    _Atomic bool is_dropped; /* by a seek: its rows need no work */
    uint64_t heap_start, heap_end;
    _Atomic uint64_t heap_next;
    _Atomic uint64_t parcel_room_taken; /* bytes to send, and above them those of scratch memory */
    _Atomic uint64_t lanes[SLOT_LANES]; /* in the heap, or 0: see hosted_place */
    Piece spare_records[SLOT_SPARE_RECORDS]; /* a stream's, for --on-error replace */
    uint32_t spare_count;
    Target targets[LAYOUT_MAX_FIELDS];
} SlotHeader;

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
