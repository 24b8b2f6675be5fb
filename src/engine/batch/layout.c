#include "engine/batch/layout.h"

#include <stdio.h>

#include "core/core.h"
#include "engine/batch/slot.h"

enum { PAGE = 4096 };
enum { CROP_NUMBERS = 5, SIZE_NUMBERS = 2, BOX_NUMBERS = 4 };

static uint64_t reserve(SlotLayout *layout, uint64_t size) {
    uint64_t offset = layout->slot_size;
    layout->slot_size += ROUND_UP(size + ARENA_SLACK, BATCH_ALIGNMENT);
    return offset;
}

/* A `view` of 0 or more is appended to the name. */
static const Field *add(SlotLayout *layout, const char *name, int view, Field shape) {
    Field *field = &layout->fields[layout->field_count++];
    *field = shape;
    snprintf(field->name, sizeof field->name, view < 0 || !*name ? "%s" : "%s.%d", name, view);
    field->item_size = dtype_size(field->dtype);
    for (int axis = 0; axis < field->rank; axis++)
        field->item_size *= MAX(field->shape[axis], field->kind == FIELD_SIZED);
    bool is_dense = field->kind == FIELD_DENSE;
    field->offset = reserve(layout, layout->rows * (is_dense ? field->item_size : sizeof(Piece)));
    layout->needs_heap |= !is_dense;
    return field;
}

/* A `width` of 0 makes a scalar. */
static Field vector(FieldKind kind, DType dtype, int64_t width) {
    return (Field){.kind = kind, .dtype = dtype, .rank = width > 0, .shape = {width}};
}

static Field image_shape(const ViewInfo *view, DType dtype, const Settings *settings) {
    bool is_dense = view->width && view->height && settings->transform.batchify != BATCHIFY_LIST;
    Field field = {.kind = is_dense ? FIELD_DENSE : FIELD_SIZED,
                   .dtype = dtype,
                   .rank = 3,
                   .height_axis = settings->transform.layout == LAYOUT_NCHW};
    field.shape[settings->transform.layout == LAYOUT_NCHW ? 0 : 2] = view->channels;
    field.shape[field.height_axis] = is_dense ? view->height : 0;
    field.shape[field.height_axis + 1] = is_dense ? view->width : 0;
    return field;
}

static void add_view(SlotLayout *layout, const Dataset *dataset, int number) {
    const Settings *settings = dataset->settings;
    const PlanInfo *plan = plan_info(dataset->plan);
    const ViewInfo *view = &plan->views[number];
    ViewFields *fields = &layout->views[layout->view_count++];
    int suffix = plan->has_views ? number : -1;
    bool is_staged = layout->mixes || layout->device_finishes;
    DType dtype = is_staged ? DTYPE_U8 : view->finish.dtype;
    fields->image = add(layout, "image", suffix, image_shape(view, dtype, settings));
    if (is_staged)
        fields->job_offset = reserve(layout, core_job_size((int)layout->rows));
    if (is_staged && !layout->device_finishes && fields->image->kind == FIELD_DENSE)
        fields->finished_offset = reserve(layout, layout->rows * fields->image->item_size *
                                                      dtype_size(view->finish.dtype));
    if (settings->transform.emit.crop)
        fields->crop = add(layout, settings->transform.emit.crop, suffix,
                           vector(FIELD_DENSE, DTYPE_I32, CROP_NUMBERS));
    /* Padding is of no use without the sizes. */
    if (settings->transform.emit.size || settings->transform.batchify == BATCHIFY_PAD)
        fields->size =
            add(layout, settings->transform.emit.size ? settings->transform.emit.size : "size",
                suffix, vector(FIELD_DENSE, DTYPE_I32, SIZE_NUMBERS));
}

static bool add_labels(SlotLayout *layout, const Dataset *dataset, Error *error) {
    const SourceInfo *source = source_info(dataset->source);
    if (source->label_kind == LABEL_NONE)
        return true;
    bool is_class = source->label_kind == LABEL_CLASS;
    int64_t width = source->label_kind == LABEL_VECTOR ? source->label_width : 0;
    layout->label = add(layout, layout->mixes ? "" : "label", -1,
                        vector(FIELD_DENSE, is_class ? DTYPE_I64 : DTYPE_F32, width));
    if (!layout->mixes)
        return true;
    int given_classes = plan_info(dataset->plan)->mixing.class_count;
    if (is_class)
        width = given_classes ? given_classes : (int64_t)source->class_count;
    if (is_class && width == 0)
        return FAIL(error, ERROR_USAGE,
                    "--transform: this source doesn't tell its number of classes; give MixUp and "
                    "CutMix num_classes");
    layout->mixed_label = add(layout, "label", -1, vector(FIELD_DENSE, DTYPE_F32, width));
    return true;
}

static void add_extras(SlotLayout *layout, const Emit *emit, const SourceInfo *source) {
    Field text = vector(FIELD_RAGGED, DTYPE_U8, 0);
    layout->index = add(layout, "index", -1, vector(FIELD_DENSE, DTYPE_I64, 0));
    layout->valid = add(layout, "valid", -1, vector(FIELD_DENSE, DTYPE_BOOL, 0));
    if (source->has_masks) /* widened to I64 as it is gathered */
        layout->mask =
            add(layout, "mask", -1, (Field){.kind = FIELD_SIZED, .dtype = DTYPE_U8, .rank = 2});
    if (source->has_boxes) {
        layout->boxes = add(layout, "boxes", -1, vector(FIELD_RAGGED, DTYPE_F32, BOX_NUMBERS));
        layout->box_labels = add(layout, "labels", -1, vector(FIELD_RAGGED, DTYPE_I64, 0));
    }
    if (emit->key)
        layout->key = add(layout, emit->key, -1, text);
    if (emit->bytes)
        layout->bytes = add(layout, emit->bytes, -1, text);
    for (int i = 0; i < emit->field_count; i++)
        layout->columns[i] = add(layout, emit->fields[i].name, -1, text);
}

static bool check_names_differ(const SlotLayout *layout, Error *error) {
    for (const Field *field = layout->fields; field < layout->fields + layout->field_count;
         field++) {
        for (const Field *other = layout->fields; other < field; other++) {
            if (*field->name && strcmp(field->name, other->name) == 0)
                return FAIL(error, ERROR_USAGE,
                            "--emit: the name '%s' is in use; choose another with NEW=FIELD",
                            field->name);
        }
    }
    return true;
}

bool layout_plan(SlotLayout *layout, const Dataset *dataset, uint32_t rows, bool device_finishes,
                 Error *error) {
    const SourceInfo *source = source_info(dataset->source);
    const PlanInfo *plan = plan_info(dataset->plan);
    *layout = (SlotLayout){.rows = rows,
                           .mixes = plan->mixing.choice_count > 0,
                           .device_finishes = device_finishes,
                           .needs_heap = source->is_stream};
    if (layout->mixes && dataset->settings->transform.batchify == BATCHIFY_LIST)
        return FAIL(error, ERROR_USAGE,
                    "MixUp and CutMix need images of one size; use --batchify stack or pad");
    reserve(layout, sizeof(SlotHeader));
    layout->rows_offset = reserve(layout, rows * sizeof(Row));
    layout->faults_offset = reserve(layout, rows * sizeof(Error));
    if (source->payload == PAYLOAD_ARRAY) {
        Field array = {.dtype = source->array.dtype, .rank = source->array.rank};
        memcpy(array.shape, source->array.shape, sizeof array.shape);
        layout->array = add(layout, "image", -1, array);
    }
    for (int view = 0; !layout->array && view < plan->view_count; view++)
        add_view(layout, dataset, view);
    if (!add_labels(layout, dataset, error))
        return false;
    add_extras(layout, &dataset->settings->transform.emit, source);
    layout->slot_size = ROUND_UP(layout->slot_size, PAGE);
    return check_names_differ(layout, error);
}
