/* What the engine and the workers keep in a slot about its batch and rows. It holds no pointer. */
#pragma once

#include <stdatomic.h>

#include "base/sample.h"
#include "ring/batch.h"
#include "sampler/steps.h"

/* Each has a tensor or more, but for a label that is mixed, and the tickets. */
enum { LAYOUT_MAX_FIELDS = BATCH_MAX_TENSORS + 2 };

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
