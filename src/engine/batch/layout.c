#include "engine/batch/layout.h"

#include <stdio.h>

#include "core/core.h"
#include "core/decode/parcel.h"

enum { PAGE = 4096 };
enum { CROP_NUMBERS = 5, SIZE_NUMBERS = 2 };

typedef struct {
    SlotLayout *layout;
    const Dataset *dataset;
    const TransformSettings *settings;
    const PlanInfo *plan;
    int tensor_count;
} LayoutBuilder;

static uint64_t reserve(SlotLayout *layout, uint64_t size) {
    uint64_t offset = layout->slot_size;
    layout->slot_size += ROUND_UP(size + ARENA_SLACK, BATCH_ALIGNMENT);
    return offset;
}

static BatchField *place(SlotLayout *layout, BatchField shape) {
    BatchField *field = &layout->fields[layout->field_count++];
    *field = shape;
    field->delivered = field->dtype;
    field->item_size = dtype_size(field->dtype);
    for (int axis = 0; field->kind != FIELD_MASKS && axis < field->rank; axis++)
        field->item_size *= MAX(field->shape[axis], batch_field_varies(field));
    if (field->bucket_pixel_size) {
        field->bucket_pixel_size = field->item_size * field->scale * field->scale;
        field->item_size = field->bucket_pixel_size * layout->largest_bucket;
    }
    bool is_dense = field->kind == FIELD_DENSE;
    field->offset = reserve(layout, layout->rows * (is_dense ? field->item_size : sizeof(Piece)));
    layout->needs_heap |= !is_dense;
    return field;
}

/* A `view` of 0 or more is appended to the name, if there are views. Past the limit on tensors it
 * only counts them. */
static BatchField *add(LayoutBuilder *builder, const char *name, int view, BatchField shape) {
    bool is_listed = (shape.kind == FIELD_SIZED || shape.kind == FIELD_MASKS) &&
                     builder->settings->batchify == BATCHIFY_LIST;
    builder->tensor_count += !*name ? 0 : is_listed ? 3 : batch_field_is_ragged(&shape) ? 2 : 1;
    builder->layout->field_count -= builder->layout->field_count == LAYOUT_MAX_FIELDS;
    shape.view = MAX(view, 0);
    snprintf(shape.name, sizeof shape.name, view >= 0 && builder->plan->has_views ? "%s.%d" : "%s",
             name, view);
    return place(builder->layout, shape);
}

/* A `width` of 0 makes a scalar. */
static BatchField numbers(Role role, DType dtype, int64_t width) {
    return (BatchField){.role = role, .dtype = dtype, .rank = width > 0, .shape = {width}};
}

static BatchField items_shape(const FieldSpec *spec) {
    BatchField field = {.role = spec->role,
                        .kind = spec->is_ragged ? FIELD_RAGGED : FIELD_DENSE,
                        .dtype = spec->dtype,
                        .rank = spec->rank};
    memcpy(field.shape, spec->shape, sizeof field.shape);
    return field;
}

static BatchField pixels_shape(const LayoutBuilder *builder, const FieldSpec *spec, int number) {
    const ViewInfo *view = &builder->plan->views[number];
    bool is_dense = ((view->width && view->height) || view->follows_bucket) &&
                    builder->settings->batchify != BATCHIFY_LIST;
    bool has_bands = !field_traits(spec)->is_categorical;
    BatchField field = {.role = spec->role,
                        .kind = is_dense ? FIELD_DENSE : FIELD_SIZED,
                        .dtype = spec->dtype,
                        .rank = has_bands ? 3 : 2,
                        .height_axis = has_bands && builder->settings->layout == LAYOUT_NCHW,
                        .scale = spec->scale,
                        .bucket_pixel_size =
                            is_dense && view->follows_bucket /* until it is placed */};
    if (has_bands)
        field.shape[field.height_axis ? 0 : 2] = plan_channels(builder->plan, number, spec);
    field.shape[field.height_axis] = is_dense ? (int64_t)view->height * spec->scale : 0;
    field.shape[field.height_axis + 1] = is_dense ? (int64_t)view->width * spec->scale : 0;
    return field;
}

static BatchField masks_shape(const FieldSpec *spec, const ViewInfo *view) {
    return (BatchField){.role = spec->role,
                        .kind = FIELD_MASKS,
                        .dtype = spec->dtype,
                        .rank = 2,
                        .shape = {view->height, view->width}};
}

static const BatchField *add_photo(LayoutBuilder *builder, const FieldSpec *spec, int view) {
    SlotLayout *layout = builder->layout;
    const ViewFinish *finish = &builder->plan->views[view].finish;
    DType finished = finish->dtype;
    bool is_staged = layout->mixes || layout->device_finishes;
    BatchField shape = pixels_shape(builder, spec, view);
    shape.dtype = is_staged ? finish->pixel_type : finished;
    BatchField *field = add(builder, spec->name, view, shape);
    field->delivered = finished;
    if (field->kind == FIELD_SIZED && !field_is_plain(spec) && finished != DTYPE_U8 && !is_staged &&
        !builder->plan->views[view].finish_is_left) {
        field->late_cast = plan_store(builder->dataset->plan, view);
        layout->uncast_views |= UINT32_C(1) << view;
    }
    if (is_staged)
        field->job_offset = reserve(layout, core_job_size((int)layout->rows));
    if (is_staged && !layout->device_finishes && field->kind == FIELD_DENSE)
        field->finished_offset =
            reserve(layout, layout->rows * field->item_size / dtype_size(field->dtype) *
                                dtype_size(finished));
    return field;
}

static void add_in_view(LayoutBuilder *builder, int number, int view) {
    const FieldSpec *spec = &dataset_spec(builder->dataset)->fields[number];
    const BatchField **field = &builder->layout->views[view].fields[number];
    if (field_traits(spec)->is_photo)
        *field = add_photo(builder, spec, view);
    else if (field_traits(spec)->form == FORM_OUTLINES)
        *field = add(builder, spec->name, view, masks_shape(spec, &builder->plan->views[view]));
    else
        *field = add(builder, spec->name, field_is_transformed(spec) ? view : -1,
                     field_is_pixels(spec) ? pixels_shape(builder, spec, view) : items_shape(spec));
}

static void add_geometry(LayoutBuilder *builder, int view) {
    const Emit *emit = &builder->dataset->emit;
    ViewFields *fields = &builder->layout->views[view];
    if (emit->crop)
        fields->crop = add(builder, emit->crop, view, numbers(ROLE_INT, DTYPE_I32, CROP_NUMBERS));
    /* Padding is of no use without the sizes. */
    if (emit->size || builder->settings->batchify == BATCHIFY_PAD)
        fields->size =
            add(builder, emit->size ?: "size", view, numbers(ROLE_INT, DTYPE_I32, SIZE_NUMBERS));
    if (emit->offset)
        fields->offset =
            add(builder, emit->offset, view, numbers(ROLE_INT, DTYPE_I32, SIZE_NUMBERS));
    if (emit->to_original)
        fields->to_original =
            add(builder, emit->to_original, view,
                (BatchField){
                    .role = ROLE_FLOAT, .dtype = DTYPE_F32, .rank = 2, .shape = {2, BOX_NUMBERS}});
    if (emit->original_size && view == 0)
        builder->layout->original_size =
            add(builder, emit->original_size, -1, numbers(ROLE_INT, DTYPE_I32, SIZE_NUMBERS));
}

static void add_field(LayoutBuilder *builder, int number) {
    bool is_transformed = field_is_transformed(&dataset_spec(builder->dataset)->fields[number]);
    for (int view = 0; view < (is_transformed ? builder->layout->view_count : 1); view++) {
        add_in_view(builder, number, view);
        if (is_transformed && number == IMAGE_FIELD)
            add_geometry(builder, view);
    }
}

/* Workers write the label as it is, and the core mixes it into a weight for each class. */
static bool add_mixed_label(LayoutBuilder *builder, int number, Error *error) {
    SlotLayout *layout = builder->layout;
    const FieldSpec *label = &dataset_spec(builder->dataset)->fields[number];
    int64_t width = label->shape[0];
    if (label->dtype == DTYPE_I64)
        width = builder->plan->mixing.class_count
                    ?: (int64_t)source_info(builder->dataset->source)->class_count;
    if (label->dtype == DTYPE_I64 && width == 0)
        return FAIL(error, ERROR_USAGE,
                    "--transform: this source doesn't tell its number of classes; give MixUp and "
                    "CutMix num_classes");
    layout->unmixed_label = layout->views[0].fields[number] =
        add(builder, "", -1, items_shape(label));
    layout->mixed_label = add(builder, label->name, -1, numbers(ROLE_FLOAT, DTYPE_F32, width));
    return true;
}

/* The order of the tensors in a frame follows this one. */
static bool add_fields(LayoutBuilder *builder, Error *error) {
    SlotLayout *layout = builder->layout;
    int label = builder->dataset->schema.label;
    add_field(builder, IMAGE_FIELD);
    if (label >= 0 && !layout->mixes)
        add_field(builder, label);
    else if (label >= 0 && !add_mixed_label(builder, label, error))
        return false;
    layout->index = add(builder, "index", -1, numbers(ROLE_INT, DTYPE_I64, 0));
    layout->valid = add(builder, "valid", -1, numbers(ROLE_INT, DTYPE_BOOL, 0));
    for (int i = IMAGE_FIELD + 1; i < dataset_spec(builder->dataset)->count; i++) {
        if (i != label)
            add_field(builder, i);
    }
    return builder->tensor_count <= BATCH_MAX_TENSORS ||
           FAIL(error, ERROR_USAGE,
                "a batch would have %d tensors, and the limit is %d; use fewer views or fields",
                builder->tensor_count, BATCH_MAX_TENSORS);
}

static void add_parcels(SlotLayout *layout) {
    int64_t size = layout->view_count * (int64_t)sizeof(ParcelTicket);
    layout->tickets = place(layout, numbers(ROLE_INT, DTYPE_U8, size));
    uint64_t row_size = 0;
    for (int view = 0; view < layout->view_count; view++) {
        const BatchField *image = layout->views[view].fields[IMAGE_FIELD];
        row_size += image->kind == FIELD_DENSE ? image->item_size : PARCELS_UNKNOWN_VIEW_SIZE;
    }
    layout->parcel_room = parcels_room_for(layout->rows, layout->view_count, row_size);
    layout->parcel_room.offset = reserve(layout, layout->parcel_room.size);
}

static bool check_names_differ(const SlotLayout *layout, Error *error) {
    for (const BatchField *field = layout->fields; field < layout_end(layout); field++) {
        for (const BatchField *other = layout->fields; other < field; other++) {
            if (*field->name && strcmp(field->name, other->name) == 0)
                return FAIL(error, ERROR_USAGE,
                            "--emit or --fields: the name '%s' is in use; choose another",
                            field->name);
        }
    }
    return true;
}

static void begin(SlotLayout *layout, uint32_t rows) {
    *layout = (SlotLayout){.rows = rows};
    reserve(layout, sizeof(SlotHeader));
    layout->rows_offset = reserve(layout, rows * sizeof(Row));
    layout->faults_offset = reserve(layout, rows * sizeof(Error));
}

static void add_partners(SlotLayout *layout, const Dataset *dataset) {
    layout->partner_count = plan_info(dataset->plan)->partner_count;
    if (layout->partner_count)
        layout->partners_offset =
            reserve(layout, sizeof(Partner) * layout->rows * layout->partner_count);
}

bool layout_plan(SlotLayout *layout, const Dataset *dataset, uint32_t rows, bool device_finishes,
                 Error *error) {
    LayoutBuilder builder = {layout, dataset, &dataset->settings->transform,
                             .plan = plan_info(dataset->plan)};
    begin(layout, rows);
    add_partners(layout, dataset);
    BucketList buckets = dataset->buckets.list;
    for (const Size *bucket = buckets.items; bucket < buckets.items + buckets.count; bucket++)
        layout->largest_bucket =
            MAX(layout->largest_bucket, (uint64_t)bucket->width * bucket->height);
    layout->mixes = builder.plan->mixing.choice_count > 0;
    layout->device_finishes = device_finishes;
    layout->simd = dataset->settings->workers.simd;
    layout->needs_heap = source_info(dataset->source)->is_stream;
    if (field_is_pixels(&dataset_spec(dataset)->fields[IMAGE_FIELD]))
        layout->view_count = builder.plan->view_count;
    if (layout->mixes && builder.settings->batchify == BATCHIFY_LIST)
        return FAIL(error, ERROR_USAGE,
                    "MixUp and CutMix need images of one size; use --batchify stack or pad");
    if (!add_fields(&builder, error))
        return false;
    if (device_finishes && parcels_are_made(dataset))
        add_parcels(layout);
    layout->slot_size = ROUND_UP(layout->slot_size, PAGE);
    return check_names_differ(layout, error);
}

void layout_plan_task(SlotLayout *layout, uint32_t rows) {
    begin(layout, rows);
    layout->result =
        place(layout, (BatchField){.role = ROLE_BYTES, .kind = FIELD_RAGGED, .dtype = DTYPE_U8});
    layout->slot_size = ROUND_UP(layout->slot_size, PAGE);
}

void layout_plan_hosted(SlotLayout *layout, const Dataset *dataset, uint32_t rows) {
    layout_plan_task(layout, rows);
    add_partners(layout, dataset);
    layout->index = place(layout, (BatchField){"index", ROLE_INT, .dtype = DTYPE_I64});
    layout->valid = place(layout, (BatchField){"valid", ROLE_INT, .dtype = DTYPE_BOOL});
    layout->slot_size = ROUND_UP(layout->slot_size, PAGE);
}
