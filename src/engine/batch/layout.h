/* The fields of a batch, and where each lies in a slot. Decided once, before the first sample. */
#pragma once

#include "engine/dataset.h"
#include "ring/batch.h"

typedef enum {
    FIELD_DENSE,  /* every row has `shape`, and workers write it in place */
    FIELD_RAGGED, /* a row has any number of items of `shape` */
    FIELD_SIZED,  /* an image or mask whose sides, 0 in `shape`, vary: stacked, padded or listed */
} FieldKind;

typedef struct {
    /* With room left for a suffix. Empty: for the engine's own use. */
    char name[BATCH_NAME_SIZE - (sizeof ".offsets" - 1)];
    FieldKind kind;
    DType dtype; /* as workers write it */
    int rank;
    int64_t shape[TENSOR_MAX_RANK - 1];
    int height_axis;    /* of an image or mask; the width follows it */
    uint64_t item_size; /* bytes of a row, an item or a pixel, by kind */
    uint64_t offset;    /* in the slot: of the rows where dense, else of a Piece for each row */
} Field;

typedef struct {
    const Field *image, *crop, *size; /* the last two may be NULL */
    /* Where the core finishes whole batches, `image` is its input. */
    uint64_t job_offset;
    uint64_t finished_offset; /* of its output, if that is dense and made on the CPU */
} ViewFields;

/* Those of each view, the source's own, and room for the single ones that SlotLayout names. */
enum { LAYOUT_MAX_FIELDS = 3 * LIMIT_VIEWS + LIMIT_FIELDS + 12 };

/* It points into itself, so it stays where it was planned. Absent fields are NULL. */
typedef struct {
    Field fields[LAYOUT_MAX_FIELDS];
    int field_count;
    ViewFields views[LIMIT_VIEWS];
    int view_count; /* 0 where rows are arrays */
    const Field *array, *label, *mixed_label, *index, *valid, *key, *bytes, *mask, *boxes,
        *box_labels, *columns[LIMIT_FIELDS];

    bool mixes, device_finishes;
    uint32_t rows;
    uint64_t rows_offset, faults_offset; /* a Row and an Error for each row */
    uint64_t slot_size;
    bool needs_heap;
} SlotLayout;

/* `rows` is the most that a batch may have. */
bool layout_plan(SlotLayout *layout, const Dataset *dataset, uint32_t rows, bool device_finishes,
                 Error *error);
