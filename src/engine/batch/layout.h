/* The fields of a batch, and where each lies in a slot. Decided once, before the first sample. */
#pragma once

#include "engine/batch/parcel_room.h"
#include "engine/batch/slot_records.h"
#include "ring/batch.h"

typedef enum {
    FIELD_DENSE,  /* every row has `shape`, and workers write it in place */
    FIELD_RAGGED, /* a row has any number of items of `shape` */
    FIELD_SIZED,  /* pixels whose sides, 0 in `shape`, vary: stacked, padded or listed */
    FIELD_MASKS,  /* a row is a MaskSet, and gives any number of masks with its image's sides */
} FieldKind;

/* A field of the sample in one view, or one that the engine adds. */
typedef struct {
    char name[FIELD_NAME_SIZE]; /* empty: for the engine's own use */
    Role role;
    FieldKind kind;
    DType dtype, delivered; /* as workers write it; as the core leaves it */
    int rank;
    int64_t shape[TENSOR_MAX_RANK - 1];
    int height_axis, scale; /* of pixels. The width follows the height */
    int view;
    /* Not 0 where dense pixels have the sides of their batch's bucket, times `scale`: the bytes for
     * each of the bucket's pixels. The sides are 0 in `shape`, and `item_size` is the most. */
    uint64_t bucket_pixel_size;
    uint64_t item_size; /* bytes of a row, an item or a pixel, by kind */
    uint64_t offset;    /* in the slot: of the rows where dense, else of a Piece for each row */
    /* Not 0 where the core finishes whole batches, and this field is its input. */
    uint64_t job_offset;
    uint64_t finished_offset; /* of its output, if that is dense and made on the CPU */
    /* Or NULL. A photo in the heap stays bytes until it is gathered, and this then casts it: so its
     * floats are written once, and never read. */
    const Store *late_cast;
} BatchField;

typedef struct {
    const BatchField *fields[SAMPLE_MAX_FIELDS]; /* as the sample's; see SlotLayout.views */
    const BatchField *crop, *size, *offset, *to_original;
} ViewFields;

/* It points into itself, so it stays where it was planned. Absent fields are NULL. */
typedef struct {
    BatchField fields[LAYOUT_MAX_FIELDS];
    int field_count;
    ViewFields views[LIMIT_VIEWS]; /* the first also has the fields that aren't transformed */
    int view_count;                /* 0 where there are no pixels */
    const BatchField *index, *valid, *original_size;
    const BatchField *unmixed_label, *mixed_label;
    const BatchField *result;  /* a task's only field, or each sample as the host made it */
    const BatchField *tickets; /* of parcels, where the GPU decodes */
    ParcelRoom parcel_room;

    uint32_t uncast_views; /* as in PlanInput: those with a `late_cast` */
    SimdLevel simd;
    bool mixes, device_finishes;
    uint32_t rows;
    uint64_t largest_bucket;             /* in pixels */
    uint64_t rows_offset, faults_offset; /* a Row and an Error for each row */
    int partner_count;
    uint64_t partners_offset; /* so many Partners for each row */
    uint64_t slot_size;
    bool needs_heap;
} SlotLayout;

/* `rows` is the most that a batch may have. */
bool layout_plan(SlotLayout *layout, const Dataset *dataset, uint32_t rows, bool device_finishes,
                 Error *error);
void layout_plan_task(SlotLayout *layout, uint32_t rows);
/* For batches whose other tensors the host adds. */
void layout_plan_hosted(SlotLayout *layout, const Dataset *dataset, uint32_t rows);

/* Whether its sides differ from batch to batch. */
static inline bool batch_field_varies(const BatchField *field) {
    return field->kind == FIELD_SIZED || field->kind == FIELD_MASKS || field->bucket_pixel_size;
}

/* Whether a row has any number of items. */
static inline bool batch_field_is_ragged(const BatchField *field) {
    return field->kind == FIELD_RAGGED || field->kind == FIELD_MASKS;
}

static inline const BatchField *layout_end(const SlotLayout *layout) {
    return layout->fields + layout->field_count;
}
